package activity

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/native"
	"github.com/gopapi/gopapi/native/tracing"
)

const shareVariable = "GOPAPI_SHARE_CUPTI"

// acquireSubscriber takes the library's subscriber slot, unless the Tracer has it. The caller holds t.control.
func (t *Tracer) acquireSubscriber() error {
	if t.subscriber != 0 {
		return nil
	}
	subscriber, err := t.newSubscriber()
	if err != nil {
		return err
	}
	t.subscriber = subscriber
	t.neededCallbacks = map[callback]bool{}
	t.enableGapCallbacks()
	return nil
}

// releaseSubscriberIfUnused frees the slot for other tools when nothing needs it. The caller holds t.control.
func (t *Tracer) releaseSubscriberIfUnused() error {
	inUse := len(t.open) > 0 || t.follower.Load() != nil || len(t.graphWatches.Load().open) > 0
	if t.subscriber == 0 || inUse || len(t.resources.open()) > 0 || t.returns.Load() != nil {
		return nil
	}
	err := t.library.Unsubscribe(t.subscriber)
	t.subscriber = 0
	return err
}

// enableCallbacks stops at the first failure. The caller holds t.control, and the Tracer has the subscriber.
func (t *Tracer) enableCallbacks(functions []callback) error {
	for _, function := range functions {
		if err := t.library.EnableCallback(true, t.subscriber, domains[function.kind], function.id); err != nil {
			return err
		}
		t.neededCallbacks[function] = true
	}
	return nil
}

// enableAllCallbacks enables those of every API function, for the subscriber. The caller holds t.control.
func (t *Tracer) enableAllCallbacks() error {
	for _, domain := range []tracing.Domain{tracing.DriverAPI, tracing.RuntimeAPI} {
		if err := t.library.EnableDomain(true, t.subscriber, domain); err != nil {
			return t.explain(err)
		}
	}
	return nil
}

// subscribeToDriver acquires the subscriber, and enables the callbacks of some functions of the driver.
// The caller holds t.control.
func (t *Tracer) subscribeToDriver(ids []uint32) error {
	if err := t.acquireSubscriber(); err != nil {
		return t.explain(err)
	}
	for _, id := range ids {
		if err := t.library.EnableCallback(true, t.subscriber, tracing.DriverAPI, id); err != nil {
			return errors.Join(t.explain(err), t.releaseSubscriberIfUnused())
		}
		t.neededCallbacks[callback{tracing.DriverCall, id}] = true
	}
	return nil
}

// onCallback gets the callbacks that are enabled, on the thread that makes the API call.
func (t *Tracer) onCallback(call tracing.Callback) {
	if call.Domain == tracing.Resources {
		t.resources.onCallback(call)
		return
	}
	// A return is noted while all that the follower has prepared for the call is still in place.
	t.returns.Load().onCallback(call)
	// The follower comes before the rest, since it may begin the interval that the call belongs to.
	if f := t.follower.Load(); f != nil {
		f.onCallback(call)
	}
	t.graphWatches.Load().onCallback(call)
	t.detectFaults(call)
	t.noteCaller(call)
	t.numberPing(call)
}

// newSubscriber takes the slot for itself if that is free, and otherwise tries to share with the tool that has it.
// It shares a free slot only if the user asks, since CUPTI may then refuse its older calls to the whole process,
// and most profilers use those.
func (t *Tracer) newSubscriber() (tracing.Subscriber, error) {
	asked, err := isSharingAskedFor()
	if err != nil {
		return 0, err
	}
	if asked && !t.traits.Inferred {
		return t.newSharedSubscriber()
	}
	subscriber, err := t.library.Subscribe(t.onCallback)
	if hasVendorStatus(err, tracing.StatusMultipleSubscribers) && t.library.CanShare() {
		if shared, sharedErr := t.newSharedSubscriber(); sharedErr == nil {
			return shared, nil
		}
	}
	return subscriber, err
}

func isSharingAskedFor() (bool, error) {
	switch value := os.Getenv(shareVariable); strings.TrimSpace(value) {
	case "", "0":
		return false, nil
	case "1":
		return true, nil
	default:
		return false, component.Errorf(component.ErrInvalid, "%s=%q", shareVariable, value).WithCure("it takes 0 or 1")
	}
}

func hasVendorStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*native.Error](err)
	return ok && slices.Contains(statuses, failure.Status)
}

// newSharedSubscriber subscribes beside other tools, if the library and the driver can.
func (t *Tracer) newSharedSubscriber() (tracing.Subscriber, error) {
	refusal := func(kind, cause error) error {
		return component.Errorf(kind, "%s cannot be shared with other tools: %w", t.library.Path(), cause).
			WithCure("that needs CUPTI 13.2, driver 610 and tools that all allow it; or unset " + shareVariable)
	}
	if !t.library.CanShare() {
		return 0, refusal(component.ErrDisabled, errors.New("it has one subscriber"))
	}
	subscriber, err := t.library.SubscribeShared("gopapi", t.onCallback)
	if err != nil {
		return 0, refusal(component.ErrConflict, err)
	}
	if err := t.tryUnversionedCalls(); err != nil {
		return 0, errors.Join(refusal(component.ErrDisabled, err), t.library.Unsubscribe(subscriber))
	}
	return subscriber, nil
}

// tryUnversionedCalls finds out whether a subscriber that shares may make the calls which have only one
// version in the headers of CUPTI 13.2. Later releases have newer versions, and may insist on them.
func (t *Tracer) tryUnversionedCalls() error {
	_, walkErr := t.library.ActivityGetNextRecord(make([]byte, 64), tracing.NoRecord)
	_, droppedErr := t.library.ActivityGetNumDroppedRecords(0, 0)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pushErr := t.library.ActivityPushExternalCorrelationID(tracing.Custom2, ownCall)
	if pushErr == nil {
		t.Unhide()
	}
	for _, err := range []error{walkErr, droppedErr, pushErr} {
		// The first two may fail for other reasons, since there are no records yet.
		if hasVendorStatus(err, tracing.StatusNotCompatible, tracing.StatusMultipleSubscribers) {
			return fmt.Errorf("gopapi lacks the calls that this release wants for that: %w", err)
		}
	}
	return pushErr
}
