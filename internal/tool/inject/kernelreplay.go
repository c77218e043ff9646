package inject

import (
	"fmt"
	"slices"
	"time"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/backend"
	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/report"
)

// In a job that replays kernels, a GPU's recording of counters has a kernelReplay, which gives the calls and the
// activity too. The recording of activity would count each pass. It is left with what runs during a capture,
// and with the launches of a GPU that cannot replay.
//
// A graph can be replayed only if it was prepared when it was instantiated, which may be long before a window opens.

// After maxReplayFailures in a row, no further launch is tried, since each failure costs a session.
const maxReplayFailures = 3

// kernelReplay is the rows of the kernels that have been replayed in one context. The GPU's gate guards it.
type kernelReplay struct {
	*engine.KernelReplay
	names []string // in the order of their first launch
	rows  map[string]*engine.KernelSum
	// failures counts those since the last launch that was replayed, and failure is the latest.
	failures int
	failure  error
}

// openReplay returns the recording for g.counters. A failure, unless it is nil, is why nothing can be replayed.
// The caller holds the gate.
func (s *Session) openReplay(g *gpu, device report.Device, failure error) *recording {
	positions := slices.Concat(g.activityEvents, g.counterEvents)
	var replay *engine.KernelReplay
	if failure == nil {
		names := make([]eventtable.Name, len(positions))
		for i, position := range positions {
			names[i] = s.job.Events[position].name
		}
		replay, failure = engine.OpenKernelReplay(g.number, names)
	}
	if failure != nil {
		s.locked(func() { s.note(fmt.Sprintf("no kernel was replayed on device %d: %v", g.number, failure)) })
		return s.openRecording(g.counterEvents, device, &g.plans, func(Event) error { return failure })
	}
	if passes := replay.Passes(); passes > 1 {
		s.locked(func() {
			s.note(fmt.Sprintf("each kernel ran %d times, with the GPU's memory restored in between, but not its caches; "+
				"calls and times are those of one run", passes))
		})
	}
	rec := s.openRecording(nil, device, &g.plans, nil)
	rec.positions = positions
	rec.replay = &kernelReplay{KernelReplay: replay, rows: map[string]*engine.KernelSum{}}
	return rec
}

// graphToReplay returns what stands for the graph of a call. The vendor replays all of its kernels or none, so
// one that passes the filters is enough. The caller holds Session.mu.
func (all *kernels) graphToReplay(contents backend.Graph) *kernel {
	known := contents.Complete
	graph := &kernel{name: graphName, matches: !known, collective: !known && all.capturedCollective}
	for _, symbol := range contents.Symbols {
		k := all.lookUp(symbol)
		graph.matches = graph.matches || k.matches
		graph.collective = graph.collective || k.collective
	}
	if all.excluded != nil && all.excluded.MatchString(graphName) {
		graph.matches = false
	}
	return graph
}

// holdOffReplay keeps a call that does not hold the gate from running while another thread's launch is replayed.
func (s *Session) holdOffReplay(t *thread, g *gpu) {
	if s.job.ReplayKernels && t.launch.gpu == nil {
		g.replaying.RLock()
		t.besideReplay = g
	}
}

// allowReplay undoes holdOffReplay.
func (t *thread) allowReplay() {
	if g := t.besideReplay; g != nil {
		t.besideReplay = nil
		g.replaying.RUnlock()
	}
}

// releaseReplay ends the vendor's session, until the next kernel is replayed. The caller holds the gate.
func (g *gpu) releaseReplay() {
	if g.counters != nil && g.counters.replay != nil {
		g.waiting(func() { _ = g.counters.replay.Release() }) // if the GPU stays taken, its next user fails and says so
	}
}

// beforeInstantiation prepares a graph that may come to be counted. If so, it leaves the gate to After.
func (s *Session) beforeInstantiation(t *thread, use component.Use) {
	g := s.gpuOf(use.Context)
	if g == nil || s.window != nil && s.window.state().spent {
		return
	}
	contents := engine.GraphOf(s.job.Vendor, use)
	var isCounted bool
	s.locked(func() { isCounted = s.kernels.isCounted(s.kernels.graphToReplay(contents), g) })
	if !isCounted {
		return
	}
	g.acquire()
	t.launch.gpu = g
	if s.isCapturing() || s.ending.Load() || g.partitioned.Load() {
		return
	}
	hadClaim := g.releaseCounters != nil
	if err := s.claim(g); err != nil {
		return
	}
	g.releaseReplay()
	g.waiting(g.replaying.Lock)
	finish := func() {}
	t.launch.instantiated = func() {
		defer g.replaying.Unlock()
		if !hadClaim {
			defer g.releaseClaim()
		}
		g.waiting(finish)
	}
	g.waiting(func() { finish = engine.PrepareGraph(s.job.Vendor, g.number, use, contents) })
}

// beforeUncountedGraph is for a graph that a filter or a window leaves out.
func (t *thread) beforeUncountedGraph(g *gpu, use component.Use) {
	if t.launch.gpu == nil {
		g.acquire()
		t.launch.gpu = g // After releases the gate
	}
	if g.counters != nil && g.counters.replay != nil {
		// If the GPU stays taken, its next user fails and says so.
		g.waiting(func() { _ = g.counters.replay.BeforeUncountedGraph(use) })
	}
}

// beginReplay has a kernel or a graph replayed. The caller holds the gate.
func (s *Session) beginReplay(l *launch, k *kernel) {
	g := l.gpu
	r := g.counters.replay
	if r.failures < maxReplayFailures {
		g.waiting(g.replaying.Lock)
		defer func() {
			if l.replayed == nil {
				g.replaying.Unlock()
			}
		}()
		var err error
		g.waiting(func() { err = r.Begin(l.use) })
		if err == nil {
			l.replayed = k
			// The vendor waits for the kernel within the program's own call.
			g.wait.Store(&wait{since: time.Now(), kernel: k})
			return
		}
		r.noteFailure(err)
	}
	l.leftOut = true
	r.row(k.name).AddLost(r.failure.Error())
}

// endReplay adds the kernels of a launch to their rows. The caller holds the gate.
func (s *Session) endReplay(l launch, use component.Use) {
	g := l.gpu
	defer g.wait.Store(nil)
	defer g.replaying.Unlock()
	r := g.counters.replay
	kernels, err := r.End(use)
	if err != nil {
		r.noteFailure(err)
		r.row(l.replayed.name).AddLost(err.Error())
		return
	}
	r.failures = 0
	g.idle.Store(true)
	for _, replayed := range kernels {
		k := l.replayed
		if l.use.Kind == component.LaunchGraph {
			k = s.kernelInGraph(replayed)
		}
		if k.matches {
			r.row(k.name).Add(replayed)
		}
	}
}

func (s *Session) kernelInGraph(replayed engine.ReplayedKernel) *kernel {
	s.mu.Lock()
	defer s.mu.Unlock()
	k := s.kernels.lookUp(replayed.Symbol)
	if !k.matches {
		s.kernels.leftOut++
		return k
	}
	config, _ := replayed.Config() // With no record the size is not known, and the row has none.
	return s.bySize(k, config.Size())
}

func (r *kernelReplay) noteFailure(err error) {
	r.failures++
	r.failure = err
}

func (r *kernelReplay) row(name string) *engine.KernelSum {
	if r.rows[name] == nil {
		r.rows[name] = r.NewSum()
		r.names = append(r.names, name)
	}
	return r.rows[name]
}

// snapshot has every launch that has returned, and waits for nothing. A row's time is the GPU's,
// since the host's would be that of all passes.
func (r *kernelReplay) snapshot() (all snapshot) {
	for _, name := range r.names {
		row := r.rows[name]
		counts := report.Counts{Time: row.Time, Values: report.Values(row.Values())}
		own := report.Counts{Time: row.Time, Values: slices.Clone(counts.Values)}
		all.run.Regions = append(all.run.Regions,
			report.Region{Path: []string{name}, Calls: row.Calls, Inclusive: counts, Exclusive: own})
	}
	return all
}
