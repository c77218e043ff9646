package activity

import (
	"regexp"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/native/tracing"
)

// QuietSink is a [component.UseSink] that may only want to learn which GPUs are used. A callback costs half as much
// as a launch, so such a sink is spared the launches, copies and memsets for as long as it can do without them.
// It always hears of allocations, with which the use of a further GPU begins.
type QuietSink interface {
	// IsQuiet never changes. If it is true, the After of a launch or a use of memory comes before the call is made.
	IsQuiet() bool
	// WantsLaunches is asked after each call that the sink has heard of.
	WantsLaunches() bool
}

// WindowSink is a [component.UseSink] that may count only some launches. For as long as it wants none, it hears
// of no launch and no use of memory. Each call that it hears of has its Before and its After.
type WindowSink interface {
	// HasWindow never changes. If it is false, the other methods are not called.
	HasWindow() bool
	// WantsLaunches is as in a QuietSink.
	WantsLaunches() bool
	// MayCountSoon is false if the next launches will not be counted, so that their kernels need not be loaded.
	MayCountSoon() bool
	// OnWindowChange gives the sink a function that has WantsLaunches asked at once. Any thread may call that.
	OnWindowChange(notify func())
	// OfferCallback gives the sink the address of the C function that the vendor calls, and the ids of the driver's
	// functions that launch a kernel. The sink may keep both callbacks of a launch from reaching that function.
	OfferCallback(callback uintptr, launchIDs []uint32)
}

var allocationFunction = regexp.MustCompile(`^cuMem(Alloc|Create)`)

// launchSwitch switches the callbacks that a QuietSink or a WindowSink can do without. Any thread may use it.
type launchSwitch struct {
	wantsLaunches func() bool
	isQuiet       bool
	// window is nil unless the sink has one.
	window WindowSink
	ids    []uint32

	mu  sync.Mutex
	off bool
	// entered counts, by thread, the calls of which a sink that is not quiet has had only the Before.
	entered map[int]int
}

// passes reports whether a sink that is not quiet is told of the entry or the exit of some work. The callbacks stay
// on while it awaits an exit, and they may come on in the middle of a call.
func (s *launchSwitch) passes(call tracing.Callback) bool {
	thread := unix.Gettid()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.off, call.Exit && s.entered[thread] == 0:
		return false
	case !call.Exit:
		s.entered[thread]++
	case s.entered[thread] == 1:
		delete(s.entered, thread)
	default:
		s.entered[thread]--
	}
	return true
}

// mayCountSoon may be called on nil.
func (s *launchSwitch) mayCountSoon() bool {
	return s == nil || s.window == nil || s.window.MayCountSoon()
}

// IsWork reports whether a kind of call is one that a QuietSink or a WindowSink may do without.
func IsWork(kind component.UseKind) bool {
	return kind == component.LaunchKernel || kind == component.LaunchGraph || kind == component.UseMemory
}

// addLaunchSwitch does nothing unless the sink is quiet or has a window.
func (f *follower) addLaunchSwitch() {
	s := &launchSwitch{entered: map[int]int{}}
	if sink, ok := f.sink.(WindowSink); ok && sink.HasWindow() {
		s.window = sink
		s.wantsLaunches = sink.WantsLaunches
	}
	if sink, ok := f.sink.(QuietSink); ok && sink.IsQuiet() {
		s.isQuiet = true
		s.wantsLaunches = sink.WantsLaunches
	}
	if s.wantsLaunches == nil {
		return
	}
	f.launches = s
	// The faults of some releases can only be noticed at the launch of a graph.
	keepsGraphs := f.tracer.faults.unrecordedConditionals != ""
	for id, name := range callbackNames(f.tracer.library, tracing.DriverAPI) {
		switch kind := f.functions[id].kind; {
		case s.isQuiet && allocationFunction.MatchString(name):
			f.functions[id] = followedFunction{kind: component.UseMemory}
		case kind == component.LaunchGraph && keepsGraphs:
		case IsWork(kind):
			s.ids = append(s.ids, id)
		}
	}
}

// onQuietWork does not wait for the exit of the call, since its callback may be off by then.
func (f *follower) onQuietWork(call tracing.Callback, use component.Use) {
	if !call.Exit {
		f.onEntry(call, use)
		f.sink.After(use)
	}
}

// switchLaunches gives the sink the callbacks that it wants now.
func (f *follower) switchLaunches() {
	s := f.launches
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	off := len(s.entered) == 0 && !s.wantsLaunches()
	if off == s.off {
		return
	}
	s.off = off
	t := f.tracer
	var checksGraphs bool
	t.router.locked(func() { checksGraphs = t.router.graphLaunches != nil })
	for _, id := range s.ids {
		if off && checksGraphs && f.functions[id].kind == component.LaunchGraph {
			continue
		}
		// The subscriber never changes once there is a follower. A callback that stays on only costs time, and
		// if one stays off, an allocation shows the use of the GPU.
		_ = t.library.EnableCallback(!off, t.subscriber, tracing.DriverAPI, id)
	}
}
