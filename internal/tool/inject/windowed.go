package inject

import (
	"slices"

	"github.com/gopapi/gopapi/component"
)

// A job with a window opens a GPU's recordings at its first counted launch, and closes them when the window is spent
// or the profiler is stopped. While none is open and no launch can be eligible, the session need not hear of launches.

// loadAhead is how many launches before the window kernels are loaded already. Several threads may be launching.
const loadAhead = 256

// HasWindow implements activity.WindowSink.
func (s *Session) HasWindow() bool { return s.window != nil }

// OnWindowChange implements activity.WindowSink.
func (s *Session) OnWindowChange(notify func()) { s.windowChanged.Store(&notify) }

// MayCountSoon implements activity.WindowSink.
func (s *Session) MayCountSoon() bool {
	now := s.window.state()
	return now.numbering && s.window.Skip-now.Eligible <= loadAhead
}

// windowWantsLaunches is WantsLaunches for exact counts. While a recording is open, the launches outside the window
// must be kept out of its regions. During a capture they show whether the graph has a collective. The skipper
// must see the end of each launch that it has taken.
func (s *Session) windowWantsLaunches() (wants bool) {
	now := s.window.state()
	if now.numbering || now.Counted == 0 && s.skipper.Pending() > 0 {
		return true
	}
	s.locked(func() { wants = len(s.unclosed) > 0 || s.captures > 0 && !now.spent })
	return wants
}

// isWindowShut is false for a job with no window.
func (s *Session) isWindowShut() bool { return s.window != nil && s.window.state().shut }

// isInWindow reports whether a launch or a use of memory is the job's concern. If it is not, the GPU is left
// as it is, but t.launch may hold its gate.
func (s *Session) isInWindow(t *thread, g *gpu, use component.Use) bool {
	switch {
	case s.window == nil:
		return true
	case s.job.Sampled:
		return !s.isWindowShut()
	case use.Kind == component.UseMemory:
		return true
	}
	var capturing, isOpen bool
	s.locked(func() {
		capturing = s.captures > 0
		isOpen = len(s.unclosed) > 0
		k := s.kernelOf(use)
		if use.Kind == component.LaunchKernel && !k.collective {
			s.window.addKernel(use.Symbol, k.matches)
		}
		if capturing || !s.kernels.isCounted(k, g) {
			s.noteLaunch(use, g, capturing)
		} else {
			t.launch.admitted = s.window.admit(t.id)
		}
	})
	if t.launch.admitted {
		if g.counterEvents != nil {
			s.awaitSkippedLaunches()
		}
		return true
	}
	if !s.isWindowShut() {
		g.acquire() // Another thread's launch may be in its region.
		t.launch.gpu = g
	}
	g.idle.Store(false)
	t.launch.leftOut = isOpen && g.counterEvents != nil && !capturing
	return false
}

// closeIfWindowShut closes the recordings, unless a graph is being captured. That waits for the GPUs. Exact counts
// leave the wait to a goroutine, since a kernel may be waiting for the program's next launch. Samples would
// go on meanwhile, so they cannot.
func (s *Session) closeIfWindowShut() {
	if !s.isWindowShut() {
		return
	}
	var gpus []*gpu
	s.locked(func() {
		if len(s.unclosed) > 0 && s.captures == 0 {
			gpus = slices.Clone(s.gpus)
		}
	})
	closeGPUs := func(*thread) {
		for _, g := range gpus {
			g.holding(func() {
				if s.isWindowShut() && !s.isCapturing() {
					s.closeGPU(g)
				}
			})
		}
		s.notifyOfWindow()
	}
	switch {
	case gpus == nil:
	case s.job.Sampled:
		closeGPUs(nil)
	default:
		go s.asOwnCall(closeGPUs)
	}
}

// notifyOfWindow has the vendor's back end ask WantsLaunches again. The caller holds no lock but a gate.
func (s *Session) notifyOfWindow() {
	if notify := s.windowChanged.Load(); notify != nil {
		(*notify)()
	}
}

// rangeBoundary passes the boundary of a range on to the window, if that names any.
func (s *Session) rangeBoundary(pass func(w *window, thread int) (changed bool)) {
	if s.window == nil || s.window.Ranges == nil {
		return
	}
	s.asOwnCall(func(t *thread) {
		if pass(s.window, t.id) {
			s.notifyOfWindow()
		}
	})
}

// windowProgress is nil for a job with no window.
func (s *Session) windowProgress() *WindowProgress {
	if s.window == nil {
		return nil
	}
	s.window.numberSkipped()
	return new(s.window.state().WindowProgress)
}
