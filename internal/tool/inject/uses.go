package inject

import (
	"slices"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/internal/engine"
)

// launch is what a launch holds from Before to After. Its zero value is nothing.
type launch struct {
	// gpu is the GPU whose gate the launch holds.
	gpu *gpu
	// These are the name and the regions of the kernel, if it is counted by itself.
	name               string
	activity, counters *engine.Region
	// use is the call, and replayed is what it launches if that is being replayed.
	use      component.Use
	replayed *kernel
	// leftOut says that it is not counted, although the GPU's hardware counters are.
	leftOut bool
	// admitted says that the window has let it in.
	admitted bool
	// instantiated is nil unless the call instantiates a graph that is being prepared for replay. It ends that.
	instantiated func()
}

// ByLaunch implements component.UseSink.
func (s *Session) ByLaunch() bool { return s.job.isByLaunch() }

// Before implements component.UseSink.
func (s *Session) Before(use component.Use) {
	t, outermost := s.threads.enter()
	isLaunch := use.Kind == component.LaunchKernel || use.Kind == component.LaunchGraph
	switch {
	case !outermost:
	case s.ending.Load() && isLaunch && s.isWindowShut():
	case s.ending.Load() && isLaunch:
		s.toldOfLateLaunch.Do(func() {
			s.send(PartialMessage, []byte("it launched kernels while it was exiting, after the counting had ended"))
		})
	case !s.finished.Load():
		s.recovering(func() { s.before(t, use) })
	}
}

// before prepares for a call that the program itself makes.
func (s *Session) before(t *thread, use component.Use) {
	defer s.restartSkipper(use.Kind)
	switch use.Kind {
	case component.Teardown:
		s.beforeTeardown(use)
	case component.BeginCapture:
		s.beforeCapture(use)
	case component.EndCapture:
	case component.InstantiateGraph:
		if s.job.ReplayKernels {
			s.beforeInstantiation(t, use)
		}
	case component.StartProfiler, component.StopProfiler:
		if s.window != nil {
			s.window.setStarted(use.Kind == component.StartProfiler)
			s.closeIfWindowShut()
		}
	case component.Partition:
		s.locked(func() { s.addContext(use.Device, 0).partitioned.Store(true) })
	default:
		if g := s.gpuOf(use.Context); g != nil {
			t.lastGPU = g
			if s.isInWindow(t, g, use) {
				s.beforeWork(t, g, use)
			}
			if s.job.ReplayKernels && use.Kind == component.LaunchGraph && t.launch.replayed == nil {
				t.beforeUncountedGraph(g, use)
			}
			s.holdOffReplay(t, g)
		}
	}
}

// beforeTeardown closes the recordings of the GPU whose context is about to go, or of all if the call names none.
func (s *Session) beforeTeardown(use component.Use) {
	var affected []*gpu
	s.locked(func() {
		affected = slices.DeleteFunc(slices.Clone(s.gpus), func(g *gpu) bool {
			if use.Primary && use.Context == 0 {
				return g.number != use.Device
			}
			return use.Context != 0 && !slices.Contains(g.contexts, use.Context)
		})
	})
	for _, g := range affected {
		g.holding(func() { s.closeGPU(g) })
	}
}

// beforeCapture opens the GPU's recordings, which cannot be done during the capture of a graph.
// By taking the gate, it also lets a wait for that GPU end first.
func (s *Session) beforeCapture(use component.Use) {
	if g := s.gpuOf(use.Context); g != nil {
		g.acquire()
		defer g.release()
		// A window has no launch during a capture, but one with samples is open or shut as a whole.
		isWanted := s.window == nil || s.job.Sampled && !s.isWindowShut()
		if isWanted && !s.isCapturing() && !s.ending.Load() {
			s.open(g, use.Context)
			s.surveyBeforeCapture(g, use.Context)
		}
		if !s.isCapturing() {
			g.releaseReplay()
		}
	}
	s.locked(func() { s.captures++ })
}

func (s *Session) isCapturing() (is bool) {
	s.locked(func() { is = s.captures > 0 })
	return is
}

// beforeWork prepares for a launch or a use of memory. If it keeps the gate, it leaves the GPU in t.launch.
func (s *Session) beforeWork(t *thread, g *gpu, use component.Use) {
	isLaunch := use.Kind != component.UseMemory
	if s.job.Sampled && s.isOpen(g) {
		return
	}
	if !isLaunch && s.job.isByLaunch() {
		g.idle.Store(false)
		return
	}
	g.acquire()
	t.launch.use = use
	t.launch.gpu = g // After releases the gate, also after a panic
	if s.ending.Load() {
		return // nothing may be opened any more
	}
	var k *kernel
	var capturing bool
	s.locked(func() {
		s.changed = true
		capturing = s.captures > 0
		if isLaunch {
			k = s.noteLaunch(use, g, capturing)
		}
	})
	if !capturing {
		s.open(g, use.Context)
		s.catchUpOnRanges(g)
	}
	if s.job.Survey != nil {
		s.beforeSurveyed(t, g, use, k, capturing)
		return
	}
	if s.job.isByLaunch() {
		s.beginKernel(&t.launch, k, capturing)
	}
	g.idle.Store(false)
	if isLaunch && !capturing {
		g.lastLaunch = k
	}
	// No boundary of a region may fall within a launch. A copy may take long, so it does not keep the gate.
	needsGate := s.job.isByLaunch() || s.job.By == ByRange && g.counters != nil
	if !needsGate || !isLaunch {
		t.launch.gpu = nil
		g.release()
	}
}

// beginKernel begins the regions of one launch, if its kernel is counted. The caller holds the gate.
func (s *Session) beginKernel(l *launch, k *kernel, capturing bool) {
	g := l.gpu
	switch {
	case !s.kernels.isCounted(k, g):
		l.leftOut = g.counters != nil && !capturing
	case capturing && g.activity == nil:
		s.send(PartialMessage,
			[]byte("a GPU was first used while a graph was being captured, and was not counted meanwhile"))
	case capturing:
		// Only the records will tell whether the launch has run, or has gone into the graph.
		l.activity = g.activity.recorder.Begin(duringCapture)
	case g.counters != nil && g.counters.replay != nil:
		s.beginReplay(l, k)
	default:
		if g.counters != nil {
			g.waiting(func() { l.counters = g.counters.recorder.Begin(k.name) })
		}
		l.name = k.name
		l.activity = g.activity.recorder.Begin(k.name)
	}
}

// LeavesOut implements nowait.Filter.
func (s *Session) LeavesOut() bool {
	t, depth := s.threads.innermost()
	return depth == 1 && t.launch.leftOut
}

// After implements component.UseSink.
func (s *Session) After(use component.Use) {
	t, depth := s.threads.innermost()
	if depth == 0 {
		return // the call began before it was followed
	}
	defer s.threads.leave(t)
	if depth > 1 {
		return
	}
	t.allowReplay()
	l := t.launch
	t.launch = launch{}
	if l.gpu != nil {
		if l.replayed != nil {
			s.recovering(func() { s.endReplay(l, use) })
		}
		if l.instantiated != nil {
			s.recovering(l.instantiated)
		}
		s.recovering(func() { l.end(use.Failed) })
		l.gpu.release()
	}
	if call := t.surveyed; call.gpu != nil {
		t.surveyed = surveyedCall{}
		s.recovering(func() { s.afterSurveyed(call, use) })
	}
	if use.Kind == component.EndCapture || use.Kind == component.BeginCapture && use.Failed {
		s.locked(func() { s.captures = max(s.captures-1, 0) })
	}
	if l.admitted {
		s.window.launched()
	}
	if l.admitted || use.Kind == component.EndCapture {
		s.recovering(s.closeIfWindowShut)
	}
}

// end ends the regions of a launch. The caller holds the gate.
func (l launch) end(failed bool) {
	g := l.gpu
	// What was lost is invalid, so these errors are in the report.
	if l.counters != nil {
		g.waiting(func() { _ = l.counters.End() })
		g.idle.Store(true)
	}
	if l.activity != nil {
		_ = l.activity.End()
	}
	if failed && l.name != "" {
		g.activity.failedLaunches[l.name]++
	}
}
