package inject

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/internal/results/merge"
	"github.com/gopapi/gopapi/internal/tool/explain/survey"
	"github.com/gopapi/gopapi/report"
)

// maxNotes is the most notes that one process sends.
const maxNotes = 100

// Session is the counting of one process. It is a component.UseSink and a component.RangeSink.
// Any thread may call it.
//
// The locks are taken in this order: one GPU's gate, its replaying, then sending, then mu. During a wait for a GPU,
// only that GPU's locks are held. So if a kernel waits for a partner on another GPU, the partner can be launched.
// A survey may take a second gate, and waits with its gate held, but does both with a timeout.
type Session struct {
	// These four do not change after Open.
	job     Job
	send    Sender
	skipper Skipper
	// onGPU is called each time that counting on a GPU has begun.
	onGPU func()
	// budget is nil unless the job has surveys.
	budget *survey.Budget

	// timeline is nil unless the job asks for one. It does not change after Open.
	timeline *timelineLog

	threads threads
	// ending says that the program is exiting, and finished that the counting has ended for good.
	ending, finished atomic.Bool
	// callsOpened lets only one thread open the recording of calls.
	callsOpened      atomic.Bool
	toldOfLateLaunch sync.Once
	// allOpen says that a GPU has been used, and that each such GPU is being counted.
	allOpen atomic.Bool

	// window is nil unless the job has one. windowChanged is nil until a back end follows it.
	window        *window
	windowChanged atomic.Pointer[func()]
	// skippedAwaited lets only the first counted launch wait for the skipped ones.
	skippedAwaited sync.Once

	// sending keeps the counts in order, and guards sentLast.
	sending  sync.Mutex
	sentLast bool

	// mu guards the rest.
	mu     sync.Mutex
	report report.Report // with no runs
	// base has the CPU's events, and the calls and times of the ranges. It is nil by kernel.
	base *recording
	// calls has the events of the vendor's functions. It is nil until a GPU is used.
	calls *recording
	gpus  []*gpu
	// unclosed has the recordings of calls and GPUs whose counts are not yet in the sums below.
	unclosed []*recording
	// These add up the recordings that have been closed.
	closedActivity, closedCounters *merge.Run
	closedPartials                 []Partial
	ranges                         ranges
	kernels                        kernels
	// captures is how many graphs are being captured. Nothing may wait for a GPU meanwhile.
	captures int
	// sawCollective says that a job with surveys has launched or captured one.
	sawCollective bool
	// failure says why the GPUs cannot be followed, or is nil.
	failure error
	// changed says that something has happened since the counts were last due.
	changed bool
}

// Open begins counting in a process that `gopapi stat` has started. If it cannot, it tells stat why and returns nil.
func Open(send Sender, skipper Skipper, onGPU func()) *Session {
	job, err := readJob()
	s := &Session{job: job, send: send, skipper: skipper, onGPU: onGPU}
	if err == nil {
		s.kernels, err = newKernels(job)
	}
	if err != nil {
		send(MissingMessage, []byte(err.Error()))
		return nil
	}
	for _, event := range job.Events {
		s.report.Events = append(s.report.Events, event.Event)
	}
	s.closedActivity = merge.NewRun(s.report.Events)
	s.closedCounters = merge.NewRun(s.report.Events)
	s.ranges = newRanges()
	s.window = newWindow(job.Window)
	s.timeline = newTimelineLog(job)
	if job.ReplayKernels {
		_ = engine.ForeseeKernelReplay(job.Vendor) // Following the program fails too, and says why.
	}
	s.asOwnCall(func(*thread) {
		if job.Survey != nil {
			s.prepareSurveys()
		}
		if job.By != ByKernel {
			s.base = s.openRecording(job.positionsOf(Event.onCPU), report.Device{}, new(planCache), nil)
		}
		s.keepCode()
		s.sendKnown(notEnded)
	})
	if job.By == ByRange && job.positionsOf(Event.onCPU) != nil {
		// Opening leaves the heap close to Go's first collection, whose page faults the first range would count.
		runtime.GC()
	}
	go s.sendPeriodically()
	go s.sendChunksPeriodically()
	go s.watchWaits()
	return s
}

// Vendor returns the component whose GPUs the job wants followed, if there is one.
func (s *Session) Vendor() string { return s.job.Vendor }

// Fail says that the GPUs cannot be followed.
func (s *Session) Fail(err error) {
	s.asOwnCall(func(*thread) {
		s.locked(func() { s.failure = err })
		s.sendKnown(notEnded)
	})
}

// locked calls f with s.mu held.
func (s *Session) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// note adds a note to the report, once. The caller holds s.mu.
func (s *Session) note(text string) {
	if !slices.Contains(s.report.Notes, text) && len(s.report.Notes) < maxNotes {
		s.report.Notes = append(s.report.Notes, text)
		s.changed = true
	}
}

// recovering calls f. If f panics, the counting ends and the program goes on.
func (s *Session) recovering(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.finished.Store(true)
			s.send(MissingMessage, fmt.Append(nil, "a bug in gopapi has ended its counting: ", cause))
		}
	}()
	f()
}
