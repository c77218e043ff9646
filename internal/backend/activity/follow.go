package activity

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/internal/backend"
	"github.com/gopapi/gopapi/native/tracing"
)

// usePatterns match the functions of CUDA's driver and of HIP, after their prefix, by what they do.
var usePatterns = map[component.UseKind]string{
	component.LaunchKernel: `(Ext|Hcc|Drv)?(Module)?Launch(Cooperative)?Kernel(Ex|ExC)?$`,
	component.LaunchGraph:  `GraphLaunch`,
	component.UseMemory:    `(Memcpy|Memset|MemAlloc|Malloc)`,
	component.BeginCapture: `StreamBeginCapture`,
	component.EndCapture:   `StreamEndCapture`,
	component.Teardown:     `(CtxDestroy|DevicePrimaryCtx(Release|Reset)|DeviceReset)$`,

	component.InstantiateGraph: `GraphInstantiate`,

	component.StartProfiler: `ProfilerStart$`,
	component.StopProfiler:  `ProfilerStop$`,
}

// UseKinds returns a classifier of API functions by their names. It gives 0 for a function that is no use of a GPU.
func UseKinds() func(function string) component.UseKind {
	patterns := map[component.UseKind]*regexp.Regexp{}
	for kind, pattern := range usePatterns {
		patterns[kind] = regexp.MustCompile(`^(cu|hip)` + pattern)
	}
	return func(function string) component.UseKind {
		// HIP's functions for per-thread default streams have a suffix of their own.
		function = versionSuffixes.ReplaceAllString(strings.TrimSuffix(function, "_spt"), "")
		for kind, pattern := range patterns {
			if pattern.MatchString(function) {
				return kind
			}
		}
		return 0
	}
}

// follower tells a sink of the program's calls of the driver. The program's threads call it from within
// those calls, with no lock, so each field is either fixed or safe by itself.
type follower struct {
	tracer    *Tracer
	sink      component.UseSink
	byLaunch  bool // every region is one launch
	load      func(kernel uintptr)
	functions map[uint32]followedFunction // by callback id
	// launches is nil unless the sink can do without some launches.
	launches *launchSwitch

	records   recordSwitch
	primaries primaryContexts
	// lastReturned is the highest correlation id of a followed call that has returned, or 0.
	lastReturned atomic.Uint32
	// opening counts the subscriptions whose openedBy is set, so that other calls need not take router.mu.
	opening atomic.Int32
	// entering counts the threads that are in the sink's Before.
	entering atomic.Int32
}

// followedFunction is a function of the driver that the follower acts on.
type followedFunction struct {
	kind component.UseKind
	// primaryAction is the verb in a name that primaryFunction matches, or empty.
	primaryAction string
}

// Follow acquires the subscriber for good, and tells a sink of the program's calls of the driver.
// The runtime calls the driver, so its work is seen too.
//
// Where each launch is a region, load is first called with the kernel, so that loading is not counted as that
// kernel's work. That is done at every launch, since a handle may be reused for a kernel that is not loaded.
func (t *Tracer) Follow(sink component.UseSink, load func(kernel uintptr)) error {
	f := &follower{
		tracer: t, sink: sink, byLaunch: sink.ByLaunch(), load: load,
		functions: map[uint32]followedFunction{},
		records:   recordSwitch{tracer: t},
		primaries: primaryContexts{greenDevices: map[uintptr]int{}},
	}
	kindOf := UseKinds()
	for id, name := range callbackNames(t.library, tracing.DriverAPI) {
		function := followedFunction{kind: kindOf(name)}
		if match := primaryFunction.FindStringSubmatch(name); match != nil {
			function.primaryAction = match[1]
		}
		if function != (followedFunction{}) {
			f.functions[id] = function
		}
	}
	f.addLaunchSwitch()
	if err := t.startFollowing(f); err != nil {
		return err
	}
	if f.launches != nil && f.launches.window != nil {
		f.launches.window.OnWindowChange(f.switchLaunches)
		f.launches.window.OfferCallback(t.library.CallbackAddress(), f.kernelLaunchIDs())
		f.switchLaunches()
	}
	return nil
}

func (f *follower) kernelLaunchIDs() (ids []uint32) {
	for id, function := range f.functions {
		if function.kind == component.LaunchKernel {
			ids = append(ids, id)
		}
	}
	return ids
}

func (t *Tracer) startFollowing(f *follower) error {
	t.control.Lock()
	defer t.control.Unlock()
	if err := t.subscribeToDriver(slices.Collect(maps.Keys(f.functions))); err != nil {
		return err
	}
	t.follower.Store(f)
	return nil
}

// followEveryCall is for events that count calls which launch no work, since a marker must lie after those too.
func (t *Tracer) followEveryCall() error {
	t.control.Lock()
	defer t.control.Unlock()
	t.followsEveryCall = true
	return t.enableAllCallbacks()
}

// onCallback gets every callback, also of functions that are not followed.
func (f *follower) onCallback(call tracing.Callback) {
	if call.Exit && call.Correlation != 0 {
		f.noteReturn(call.Correlation)
	}
	function, followed := f.functions[call.ID]
	if !followed || call.Domain != tracing.DriverAPI {
		return
	}
	use := component.Use{Kind: function.kind, Context: call.Context}
	switch {
	case function.primaryAction != "":
		f.onPrimaryCallback(call, function.primaryAction)
	case f.launches != nil && f.launches.isQuiet && IsWork(function.kind):
		f.onQuietWork(call, use)
	case f.launches != nil && IsWork(function.kind) && !f.launches.passes(call):
		return
	case call.Exit:
		use.Failed = call.Failed()
		f.sink.After(use)
	default:
		f.onEntry(call, use)
	}
	f.switchLaunches()
}

// onEntry runs before the driver does the work of a followed call.
func (f *follower) onEntry(call tracing.Callback, use component.Use) {
	switch use.Kind {
	case component.LaunchKernel:
		use.Symbol = call.Symbol()
		use.Size = call.LaunchSize()
		if f.byLaunch && f.launches.mayCountSoon() {
			f.load(call.Kernel())
		}
	case component.LaunchGraph:
		use.Graph = call.Argument(0)
	case component.InstantiateGraph:
		use.Graph = call.Argument(1)
	case component.Teardown:
		use.Context = call.Argument(0)
	}
	f.entering.Add(1)
	f.sink.Before(use) // This may open collectors, and begin a region.
	f.entering.Add(-1)
	if f.opening.Load() > 0 {
		opened := f.tracer.finishOpening()
		f.opening.Add(-opened)
	}
	if !f.byLaunch {
		return
	}
	isLaunch := use.Kind == component.LaunchKernel || use.Kind == component.LaunchGraph
	if isLaunch {
		f.tracer.noteLaunch(call.Correlation)
	}
	// The records are switched on before a capture, so that nothing has to change during it.
	if filter, ok := f.sink.(backend.LaunchFilter); ok && (isLaunch || use.Kind == component.BeginCapture) {
		f.records.set(call.Context, !filter.LeavesOut())
	}
}

// noteReturn raises lastReturned to a correlation id. The ids wrap round, so their difference says which is later.
func (f *follower) noteReturn(correlation uint32) {
	for {
		last := f.lastReturned.Load()
		isLater := last == 0 || int32(correlation-last) > 0
		if !isLater {
			return
		}
		stored := f.lastReturned.CompareAndSwap(last, correlation)
		if stored {
			return
		}
	}
}
