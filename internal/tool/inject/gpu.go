package inject

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/base/distinct"
	"github.com/gopapi/gopapi/internal/base/host"
	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/report"
)

// gpu is a device that the program has used. Any thread may use it, under the locks that its fields name.
type gpu struct {
	number int
	// These are the positions of the job's events that are counted on it. They do not change. Hardware
	// counters that are sampled are among activityEvents.
	activityEvents, counterEvents []int
	// contexts are those that are known to be on it. Session.mu guards them.
	contexts []uintptr

	// gate is a lock with a timeout, which a thread holds while it opens, closes or reads the recordings. By kernel,
	// and by range with hardware counters, a launch holds it too, so that no boundary falls within the launch.
	gate chan struct{}
	// activity is nil while it is closed. Changing it takes both the gate and Session.mu.
	activity *recording

	// The gate guards this block. counters is nil while it is closed, and counts one context.
	counters        *recording
	countedContext  uintptr
	releaseCounters func()
	lastLaunch      *kernel
	plans           planCache
	// refusesCounters says that counters has only the reason why there are none, which holds for every context.
	refusesCounters bool

	// replaying is held for writing while a launch is replayed, which takes the gate first. The program's calls that
	// do without the gate hold it for reading, since the vendor would undo their work when it restores memory.
	replaying sync.RWMutex

	// survey is nil unless the job asks for one. The gate guards it, and Session.mu its latest findings.
	survey   *gpuSurvey
	surveyed *Surveyed

	// partitioned says that the program has made a green context on it.
	partitioned atomic.Bool

	// idle says that the context has been waited for, and has been given no work since.
	idle atomic.Bool
	// wait is nil unless gopapi may be waiting for the GPU.
	wait atomic.Pointer[wait]
}

func newGPU(job Job, number int) *gpu {
	g := &gpu{
		number:         number,
		gate:           make(chan struct{}, 1),
		activityEvents: job.positionsOf(func(e Event) bool { return e.isActivity() && e.isOn(number) }),
		counterEvents:  job.positionsOf(func(e Event) bool { return e.isCounter() && e.isOn(number) }),
	}
	if job.Sampled {
		g.activityEvents = append(g.activityEvents, g.counterEvents...)
		g.counterEvents = nil
	}
	if job.ReplayKernels && g.counterEvents == nil {
		g.counterEvents = []int{} // The durations of kernels take the counters too.
	}
	return g
}

func (g *gpu) acquire() { g.gate <- struct{}{} }
func (g *gpu) release() { <-g.gate }

// acquireWithin reports whether it has taken the gate in time.
func (g *gpu) acquireWithin(timeout time.Duration) bool {
	select {
	case g.gate <- struct{}{}:
		return true
	case <-time.After(timeout):
		return false
	}
}

// holding calls f with the gate held.
func (g *gpu) holding(f func()) {
	g.acquire()
	defer g.release()
	f()
}

// gpuOf returns the GPU of the calling thread's context. It returns nil if the job does not ask for that GPU's
// kernels, or if the thread has no context, in which case the program's call is about to fail.
func (s *Session) gpuOf(context uintptr) (g *gpu) {
	s.locked(func() {
		if i := slices.IndexFunc(s.gpus, func(g *gpu) bool { return slices.Contains(g.contexts, context) }); i >= 0 {
			g = s.gpus[i]
		}
	})
	if g == nil {
		number, chosen := engine.CurrentDevice(s.job.Vendor)
		if !chosen {
			return nil
		}
		s.locked(func() { g = s.addContext(number, context) })
	}
	if s.job.By == ByKernel && s.job.Devices != nil && !slices.Contains(s.job.Devices, g.number) {
		return nil
	}
	return g
}

// addContext returns the GPU of a number, and notes a context on it unless that is 0. The caller holds s.mu.
func (s *Session) addContext(number int, context uintptr) *gpu {
	i := slices.IndexFunc(s.gpus, func(g *gpu) bool { return g.number == number })
	if i < 0 {
		i = len(s.gpus)
		s.gpus = append(s.gpus, newGPU(s.job, number))
	}
	if context != 0 {
		s.gpus[i].contexts = append(s.gpus[i].contexts, context)
	}
	return s.gpus[i]
}

// A green context's streams take work while any context is current, so no launch on its GPU can be trusted.
var errPartitioned = errors.New("the program has made a green context on this GPU, " +
	"and context scope cannot count those; count activity, or the whole device with plain stat")

// open has g count the calling thread's context, if it does not already. The caller holds the gate.
func (s *Session) open(g *gpu, context uintptr) {
	partitioned := g.partitioned.Load()
	if g.counters != nil && !g.refusesCounters && (partitioned || g.countedContext != context) {
		s.closeCounters(g) // they count one context at a time
	}
	needsCounters := g.counters == nil && g.counterEvents != nil
	if !needsCounters && g.activity != nil {
		return
	}
	device, err := s.describe(g)
	// Counters come first, since they decide how kernels are traced. But CUPTI refuses to switch records on
	// beside PC sampling.
	if s.job.samplesPCs() {
		s.ensureActivity(g, device, err)
	}
	if needsCounters {
		failure := err
		if partitioned {
			failure = errPartitioned
		}
		s.openCounters(g, device, failure)
		g.countedContext = context
		g.refusesCounters = partitioned
	}
	s.ensureActivity(g, device, err)
}

// ensureActivity sets g.activity, unless it is set. The caller holds the gate.
func (s *Session) ensureActivity(g *gpu, device report.Device, failure error) {
	if g.activity != nil {
		return
	}
	rec := s.openActivity(g, device, failure)
	s.locked(func() {
		rec.follow(s.ranges.open)
		g.activity = rec
		s.noteOpenGPUs()
		s.unclosed = append(s.unclosed, rec)
	})
	s.openCalls()
	s.onGPU()
	// If the process dies now, its last message must not say that it used no GPU.
	s.sendCounts(notEnded)
}

// openActivity returns the recording for g.activity. A failure, unless it is nil, is why it has no events.
// The caller holds the gate.
func (s *Session) openActivity(g *gpu, device report.Device, failure error) *recording {
	if s.job.Sampled {
		return s.openSampled(g, device, failure)
	}
	return s.openRecording(g.activityEvents, device, &g.plans, func(Event) error { return failure })
}

// describe adds a GPU and its vendor's libraries to the report. The caller holds the gate.
func (s *Session) describe(g *gpu) (report.Device, error) {
	// Every GPU has this event, and a report of it describes the GPU.
	plan, err := g.plans.planFor(eventtable.Name{Component: s.job.Vendor, Base: "kernels", Device: g.number})
	if err != nil {
		return report.Device{Number: g.number}, err
	}
	described := plan.NewReport()
	device := described.Source.Devices[0]
	s.locked(func() {
		source := &s.report.Source
		source.Libraries = described.Source.Libraries
		source.Devices = distinct.Append(source.Devices, device)
	})
	return device, nil
}

// openCounters opens the hardware counters, and keeps other processes off them. A failure, unless it is nil,
// is why they cannot be had. The caller holds the gate.
func (s *Session) openCounters(g *gpu, device report.Device, failure error) {
	release, taken := claimCounters(device)
	if failure == nil {
		failure = taken
	}
	g.releaseCounters = release
	g.waiting(func() {
		if s.job.ReplayKernels {
			g.counters = s.openReplay(g, device, failure)
			return
		}
		g.counters = s.openRecording(g.counterEvents, device, &g.plans, func(event Event) error {
			if failure == nil && event.Subset != nil && event.Subset.Chip != device.Chip {
				return fmt.Errorf("its passes were planned for another chip than %s; name the device in the event",
					device.Chip)
			}
			return failure
		})
	})
	g.counters.ofCounters = true
	s.locked(func() { s.unclosed = append(s.unclosed, g.counters) })
	s.followRanges(g)
}

// claimCounters keeps other processes under gopapi off a GPU's hardware counters, until release. If one of them
// has the counters, taken says so and release does nothing.
func claimCounters(device report.Device) (release func(), taken error) {
	release, acquired := host.Claim("counters " + device.UUID)
	if !acquired {
		taken = fmt.Errorf("another process had the counters of this GPU (%s), which serve one at a time", device.Name)
	}
	return release, taken
}

// openCalls counts the vendor's API calls, from the first use of any GPU to the end.
func (s *Session) openCalls() {
	positions := s.job.positionsOf(Event.isCall)
	if positions == nil {
		return
	}
	wereOpen := s.callsOpened.Swap(true)
	if wereOpen {
		return
	}
	rec := s.openRecording(positions, report.Device{}, new(planCache), nil)
	s.locked(func() {
		rec.follow(s.ranges.open)
		s.calls = rec
		s.unclosed = append(s.unclosed, rec)
	})
}

// closeGPU waits for a GPU, and closes its recordings. The caller holds the gate.
func (s *Session) closeGPU(g *gpu) {
	s.closeSurvey(g)
	s.closeCounters(g)
	s.closeActivity(g)
	// Their handles may be reused. Until now, a thread that destroys one had to find the gate by it.
	s.locked(func() { g.contexts = nil })
	g.releaseClaim()
}

// closeActivity waits for a GPU, and closes its recording of activity if it has one. The caller holds the gate.
func (s *Session) closeActivity(g *gpu) {
	rec := g.activity
	s.locked(func() {
		g.activity = nil
		s.noteOpenGPUs()
	})
	if rec != nil {
		g.waiting(func() { s.closeRecording(rec) })
	}
}

// closeCounters does nothing if the hardware counters are closed. The caller holds the gate.
func (s *Session) closeCounters(g *gpu) {
	if g.counters == nil {
		return
	}
	s.followRanges(g)
	g.waiting(func() { s.closeRecording(g.counters) })
	g.counters = nil
	g.releaseClaim()
}

// claim keeps other processes under gopapi off a GPU's counters, until releaseClaim. It does nothing if the GPU
// has its claim already. The caller holds the gate.
func (s *Session) claim(g *gpu) error {
	if g.releaseCounters != nil {
		return nil
	}
	device, err := s.describe(g)
	if err != nil {
		return err
	}
	release, taken := claimCounters(device)
	if taken != nil {
		return taken
	}
	g.releaseCounters = release
	return nil
}

// releaseClaim lets other processes have the hardware counters. The caller holds the gate.
func (g *gpu) releaseClaim() {
	if g.releaseCounters != nil {
		g.releaseCounters()
		g.releaseCounters = nil
	}
}
