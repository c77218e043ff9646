package survey

import (
	"cmp"
	"time"
)

const (
	// recordsPeriod is how often records are taken.
	recordsPeriod = 20 * time.Millisecond

	// A wait for the GPU is given idleTimeout, and twice the time of the work that is known to be under way.
	idleTimeout    = 500 * time.Millisecond
	maxIdleTimeout = 10 * time.Second
	// leastTimeout is for a wait that the budget cannot pay for. It is enough for a GPU that is already idle.
	leastTimeout = time.Millisecond

	// While the GPU is counted, patience is the time of kernels that may run unseen before it is watched again.
	// It grows within these limits each time that watching has lasted for less than shortWatch.
	minPatience, maxPatience = 200 * time.Microsecond, 20 * time.Millisecond
	shortWatch               = 10 * time.Millisecond
)

// Config is the same for all GPUs of a process.
type Config struct {
	Budget *Budget
	// Forbids says why a kernel must not be counted, or gives "".
	Forbids func(symbol string) string
	// MemoryIsShared reports whether other processes or GPUs may write to the GPU's memory. A replay would undo
	// their writes when it restores that memory.
	MemoryIsShared func() bool
	// CountsFirst has a large kernel counted at its first launch, in case that is its only one. That costs its lines:
	// CUPTI 13.0 never gives PC samples of a kernel whose first launch was replayed.
	CountsFirst bool
}

// Survey looks at the launches of one GPU. It serves one caller at a time.
type Survey struct {
	Config
	ledger
	gpu GPU

	recording, sampling, counting bool
	cannotRecord                  bool
	recordsTaken                  time.Time
	// changedAt is the weight at the last change between watching and counting.
	changedAt time.Duration
	patience  time.Duration
	// waitedOut is the part of the weight for which waits in vain have left time to run.
	waitedOut time.Duration
	// samplesWantedAt is the weight at the last launch that lacked samples.
	samplesWantedAt time.Duration
	// samplesApart says that PC sampling has refused to run beside records, as that of older libraries does.
	samplesApart bool

	// passes is zero until the first counting. group is that of the last.
	passes  Passes
	group   int
	counted int64
	// lastCost is that of the last replay of one kernel, which includes saving the program's memory.
	lastCost      time.Duration
	countingBegun time.Time

	// These say why something has failed.
	noCounters, noSamples, incomplete string
	failures                          int
}

// New returns a survey that has taken no hardware yet.
func New(gpu GPU, config Config) *Survey {
	return &Survey{Config: config, ledger: newLedger(config.Forbids), gpu: gpu}
}

// Step is what a survey does about one launch, from Before to After.
type Step struct {
	// kernel is nil for a graph, and graph for a kernel.
	kernel *kernel
	graph  *graph
	// At most one of these is true. A graph is never counted.
	probes, counts, unseen bool
	group                  int
	// recounts says that the count only improves on a replay.
	recounts bool
}

// Exclusive reports whether other threads must be kept off the GPU until After.
func (s Step) Exclusive() bool { return s.probes || s.counts }

// kernels returns those that the launch is known to run.
func (s Step) kernels() []*kernel {
	if s.graph != nil {
		return s.graph.members
	}
	return []*kernel{s.kernel}
}

func (s Step) isTimeKnown() bool {
	if s.graph != nil {
		return s.graph.members != nil
	}
	return s.kernel.Mean() > 0
}

func (s Step) safety() *safety {
	if s.graph != nil {
		return &s.graph.safety
	}
	return &s.kernel.family.safety
}

// Before is called before a launch, but not while a graph is being captured.
func (s *Survey) Before(launch Launch) Step {
	var step Step
	if launch.IsGraph {
		step.graph = s.graphOf(launch.Graph)
	} else {
		step.kernel = s.kernelOf(launch.Key)
	}
	step.safety().launches++
	for _, k := range step.kernels() {
		s.addLaunch(k)
	}
	if s.recording && s.Budget.now().Sub(s.recordsTaken) >= recordsPeriod {
		s.takeRecords(false)
	}
	if group, chosen := s.chooseGroup(step, launch); chosen {
		step.group = group
		step.counts = s.beginCounting(step)
	} else if s.wantsRecount(step, launch) {
		step.recounts = true
		step.counts = s.beginCounting(step)
	}
	if !step.counts {
		s.prepareToWatch(&step, launch)
	}
	for _, k := range step.kernels() {
		k.knownAtLastLaunch = len(s.kernels)
	}
	return step
}

// prepareToWatch is for a launch that is not counted.
func (s *Survey) prepareToWatch(step *Step, launch Launch) {
	wantsProbe := launch.Forbidden == "" && s.wantsProbe(*step)
	needsRecord := wantsProbe || !step.isTimeKnown()
	if s.samplesApart && !needsRecord {
		s.sampleApartIfWanted(*step)
	}
	// A graph is kept out of a session of counters, even if nothing is being counted.
	if needsRecord || s.isOutOfPatience() || step.graph != nil && s.counting {
		s.Watch()
	}
	if !s.recording {
		step.unseen = true
		return
	}
	if !s.samplesApart {
		s.sampleIfWanted(*step)
	}
	step.probes = wantsProbe && s.isIdle()
	if step.probes && step.graph != nil {
		s.takeRecords(true) // so that the next records are the graph's
	}
}

// isOutOfPatience reports whether enough has run unseen to make a change back to records worth its cost.
func (s *Survey) isOutOfPatience() bool {
	switch {
	case s.counting:
		return s.weight-s.changedAt > s.patience
	case s.sampling:
		return s.weight-s.samplesWantedAt > shortWatch
	default:
		return true
	}
}

// After is called when the launch has returned.
func (s *Survey) After(step Step, failed bool) {
	if failed {
		for _, k := range step.kernels() {
			k.launched--
		}
	}
	switch {
	case step.counts && step.recounts:
		s.endRecount(step.kernel, failed)
	case step.counts:
		s.endCounting(step, failed)
	case failed:
	case step.probes:
		s.probe(step)
	case step.unseen:
		s.noteUnseen(step)
	}
	if s.sampling && !failed {
		s.noteSampled(step)
	}
}

func (s *Survey) noteUnseen(step Step) {
	for _, k := range step.kernels() {
		s.addUnseen(k)
	}
	if !step.isTimeKnown() {
		s.incomplete = cmp.Or(s.incomplete, "some kernels ran while there were no records, and their time is unknown")
	}
}

// Watch has the GPU's kernels recorded from now on, unless the counters cannot be released without a wait that
// may not end. It must come before the capture of a graph.
func (s *Survey) Watch() {
	if s.recording || s.cannotRecord || (s.counting || s.sampling) && !s.isIdle() {
		return
	}
	s.Budget.paying(func() {
		s.release()
		s.stopSampling()
		isFree := s.gpu.MakeWay(false)
		err := s.gpu.StartRecords()
		s.recording = err == nil
		if err != nil && isFree { // otherwise the next launch tries again
			s.cannotRecord = true
			s.incomplete = "kernels could not be recorded: " + err.Error()
		}
	})
}

// Yield gives up what is in the way of another GPU's counters or records, and reports whether it could.
// The next launch takes it again.
func (s *Survey) Yield(forCounters bool) bool {
	isInTheWay := s.counting || forCounters && s.recording
	if !isInTheWay {
		return true
	}
	if !s.isIdle() {
		return false
	}
	s.stopWatching()
	s.release()
	return true
}

func (s *Survey) release() {
	if s.counting {
		s.gpu.Release()
		s.counting = false
		s.changedAt = s.weight
	}
}

// stopWatching takes an idle GPU.
func (s *Survey) stopWatching() {
	s.stopSampling()
	if s.recording {
		s.takeRecords(true)
		s.gpu.StopRecords()
		s.recording = false
	}
}

// takeRecords returns the kernel of each record.
func (s *Survey) takeRecords(flush bool) (kernels []*kernel) {
	for _, record := range s.gpu.Records(flush) {
		kernels = append(kernels, s.addRecord(record))
	}
	s.recordsTaken = s.Budget.now()
	return kernels
}

// isIdle waits for the GPU, but not for ever. The program loses no time while the GPU does its work. So only a wait
// in vain is charged, for the part that the known work does not explain, and the budget limits that part.
func (s *Survey) isIdle() bool {
	hadItsTime := max(s.settled, s.waitedOut)
	underWay := max(s.weight-hadItsTime, 0)
	timeout := leastTimeout
	if spare := min(idleTimeout+underWay, s.Budget.left(1)); spare > 0 {
		timeout = min(max(underWay+spare, leastTimeout), maxIdleTimeout)
	}
	begun := s.Budget.now()
	if s.gpu.Idle(timeout) {
		return true
	}
	waited := s.Budget.now().Sub(begun)
	worked := min(waited, underWay)
	s.waitedOut = hadItsTime + worked
	s.Budget.charge(waited - worked)
	return false
}

// Stop gives the hardware back. The GPU is idle, or the caller may wait for it. A later launch takes it again.
func (s *Survey) Stop() {
	s.Budget.paying(func() {
		s.stopWatching()
		s.release()
	})
	s.cannotRecord = false
	clear(s.graphs) // their handles may be reused
}

// Findings returns all that is known. It waits for no GPU.
func (s *Survey) Findings() Findings {
	if s.recording {
		s.takeRecords(false)
	}
	findings := Findings{Limits: s.gpu.Limits(), Counted: s.counted, NoSamples: s.noSamples, Incomplete: s.incomplete}
	for _, k := range s.inOrder {
		if k.Calls() > 0 {
			kernel := k.copyOf()
			kernel.NoCounters = s.whyNoCounters(k)
			kernel.NoSamples = s.whyNoSamples(k)
			findings.Kernels = append(findings.Kernels, kernel)
		}
	}
	return findings
}
