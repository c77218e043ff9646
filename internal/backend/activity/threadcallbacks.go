package activity

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/native/tracing"
)

// This file is how a Tracer learns the thread of each call: by the callbacks of all API functions, which are on only
// while a subscription is of one thread. The records of calls have a thread too, but they may come after those of the
// work. And theirs is a pthread_t cut to 32 bits, or whatever another tool has chosen for the process.

// maxTrialGap is far more calls than other threads can make between two of one thread.
const maxTrialGap = 1 << 24

// startNotingCallers does nothing for a subscription of all threads. The caller holds t.control, and has opened
// the subscription.
func (t *Tracer) startNotingCallers(sub *subscription) error {
	if !sub.isOfThread() {
		return nil
	}
	wasNoting := t.notesCallers.Swap(true)
	if !wasNoting {
		if err := t.enableAllCallbacks(); err != nil {
			return err
		}
	}
	first, firstErr := t.numberOfPing()
	second, secondErr := t.numberOfPing()
	if err := errors.Join(firstErr, secondErr); err != nil {
		return err
	}
	if first == 0 || second <= first || second-first > maxTrialGap {
		return component.Errorf(component.ErrDisabled, "%s does not tell which thread makes a call", t.library.Path()).
			WithCure("leave out :scope=thread")
	}
	t.router.locked(func() {
		sub.firstCall = second
		sub.distrustsGraphs = t.mayMisnumberGraphs() && t.router.graphLaunches == nil
	})
	return nil
}

// numberOfPing makes a call with no effect. It returns the number that the callback has shown, or 0.
// The caller holds t.control.
func (t *Tracer) numberOfPing() (call int64, err error) {
	t.underID(ownCall, func() {
		t.router.locked(func() { t.ping = pingTrial{thread: unix.Gettid()} })
		err = t.driver.Ping()
		t.router.locked(func() {
			call = t.ping.call
			t.ping = pingTrial{}
		})
	})
	return call, err
}

// pingTrial is the thread that is in numberOfPing, and the number of its call.
type pingTrial struct {
	thread int
	call   int64
}

// noteCaller gets every callback.
func (t *Tracer) noteCaller(call tracing.Callback) {
	if !t.notesCallers.Load() || call.Exit || call.Correlation == 0 {
		return
	}
	thread := unix.Gettid()
	t.router.mu.Lock()
	defer t.router.mu.Unlock()
	number := t.router.callNumber(&tracing.Record{Correlation: call.Correlation})
	t.router.noteCaller(number, thread)
	if thread == t.ping.thread {
		t.ping.call = number
	}
}

// stopNotingCallers switches off the callbacks that nothing else needs, once no subscription is of one thread.
// It goes one by one, so that no other callback is off for a moment. The caller holds t.control.
func (t *Tracer) stopNotingCallers() {
	if !t.notesCallers.Load() || slices.ContainsFunc(t.open, (*subscription).isOfThread) {
		return
	}
	t.notesCallers.Store(false)
	t.router.locked(func() { t.router.callers = callLog{} })
	if t.subscriber == 0 || t.followsEveryCall {
		return
	}
	for function := range t.callbacks() {
		if !t.neededCallbacks[function] {
			// One that stays on only costs time.
			_ = t.library.EnableCallback(false, t.subscriber, domains[function.kind], function.id)
		}
	}
}
