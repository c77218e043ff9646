package activity

import (
	"errors"
	"regexp"
	"strings"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/native/tracing"
)

// The functions of CUDA's driver and of HIP, by what they do.
var useKinds = map[component.UseKind]string{
	component.LaunchKernel: `(Ext|Hcc|Drv)?(Module)?Launch(Cooperative)?Kernel(Ex|ExC)?$`,
	component.LaunchGraph:  `GraphLaunch`,
	component.UseMemory:    `(Memcpy|Memset|MemAlloc|Malloc)`,
	component.BeginCapture: `StreamBeginCapture`,
	component.EndCapture:   `StreamEndCapture`,
	component.Teardown:     `(CtxDestroy|DevicePrimaryCtx(Release|Reset)|DeviceReset)$`,
}

// UseKinds returns a function that says what a function does, or 0.
func UseKinds() func(function string) component.UseKind {
	patterns := map[component.UseKind]*regexp.Regexp{}
	for kind, pattern := range useKinds {
		patterns[kind] = regexp.MustCompile(`^(cu|hip)` + pattern)
	}
	return func(function string) component.UseKind {
		// HIP's form for a default stream of each thread has a suffix of its own.
		function = versionSuffixes.ReplaceAllString(strings.TrimSuffix(function, "_spt"), "")
		for kind, pattern := range patterns {
			if pattern.MatchString(function) {
				return kind
			}
		}
		return 0
	}
}

// Follow takes the subscriber for good, and tells a sink of the driver's calls. Those of the runtime end up there.
// Where a launch is a region, load is first called with its kernel, so that loading is not counted as that kernel's work.
// That is done every time, since a handle may be reused for a kernel that is not loaded.
func (t *Tracer) Follow(sink component.UseSink, load func(kernel uintptr)) error {
	t.control.Lock()
	defer t.control.Unlock()
	kinds, kindOf, byLaunch := map[uint32]component.UseKind{}, UseKinds(), sink.ByLaunch()
	for id, name := range callbackNames(t.library, tracing.DriverAPI) {
		if kind := kindOf(name); kind != 0 {
			kinds[id] = kind
		}
	}
	subscriber, err := t.library.Subscribe(func(call tracing.Callback) {
		use := component.Use{Kind: kinds[call.ID], Context: call.Context}
		switch {
		case call.Domain != tracing.DriverAPI || use.Kind == 0:
		case call.Exit:
			use.Failed = call.Failed()
			sink.After(use)
		case use.Kind == component.LaunchKernel:
			if use.Symbol = call.Symbol(); byLaunch {
				load(call.Kernel())
			}
			fallthrough
		case use.Kind == component.LaunchGraph:
			if sink.Before(use); byLaunch {
				t.ledger.noteLaunch(call.Correlation)
			}
		default:
			sink.Before(use)
		}
	})
	if err != nil {
		return t.explain(err)
	}
	for id := range kinds {
		if err := t.library.EnableCallback(true, subscriber, tracing.DriverAPI, id); err != nil {
			return errors.Join(t.explain(err), t.library.Unsubscribe(subscriber))
		}
	}
	// A launch has its number before its callback comes, so a cut made there would follow it.
	t.subscriber, t.following = subscriber, true
	t.cutsWork.Store(new(false))
	t.byLaunch.Store(byLaunch)
	return nil
}
