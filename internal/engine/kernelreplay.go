package engine

import (
	"errors"
	"slices"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/backend"
	"github.com/gopapi/gopapi/internal/backend/activity"
)

// kernelReplaying is all that a replay needs of a back end.
type kernelReplaying interface {
	backend.KernelReplaying
	TraceKernels(device int) (*activity.KernelTrace, error)
}

func kernelReplayingBackend(vendor string) (kernelReplaying, error) {
	b, ok := backendAs[kernelReplaying](vendor)
	if !ok {
		return nil, component.Errorf(component.ErrDisabled, "only NVIDIA's library can replay single kernels, "+
			"and not that of %s", vendor).WithCure("replay the whole program, as `gopapi stat --replay` does")
	}
	return b, nil
}

// CheckKernelReplay returns why a resolved event of a GPU, which is no formula, cannot be counted by a replay.
func CheckKernelReplay(event Event) error {
	if _, err := kernelReplayingBackend(event.Name.Component); err != nil {
		return err
	}
	isOfContext := isGPUCounter(event) && event.Name.Scope != eventtable.ScopeDevice && !backend.IsPCSampling(event)
	if isOfContext || activity.CanReplay(event) {
		return nil
	}
	return component.Errorf(component.ErrInvalid, "%s cannot be counted while kernels are replayed", event.Name).
		WithCure("only hardware counters in context scope and the activity of kernels can; count it in a run of its own")
}

// SplitForKernelReplay divides hardware counters of one device as [Plan.Split] does, but allows for those that a
// replay adds. So a replay of one group runs a kernel once, and restores no memory.
func SplitForKernelReplay(counters []Event) (Split, error) {
	b, err := kernelReplayingBackend(counters[0].Name.Component)
	if err != nil {
		return Split{}, err
	}
	controls, err := b.ReplayControls(counters[0].Name.Device)
	if err != nil {
		return Split{}, err
	}
	passesWithControls := func(some []Event) (int, error) { return passesOf(slices.Concat(some, controls), "") }
	split, err := firstFit(counters, passesWithControls)
	if err != nil {
		return Split{}, err
	}
	split.Passes, err = passesWithControls(counters)
	return split, err
}

// KernelReplay counts any number of passes for single launches of one context, by having the vendor run each
// kernel once for each pass. Launches that do not lie between Begin and End run as they would without it.
// The caller brackets the launch of a graph with Begin and End too, or else calls BeforeUncountedGraph.
// It serves one caller at a time, and no other thread should launch in its context meanwhile.
type KernelReplay struct {
	backend  kernelReplaying
	device   int
	replayer backend.KernelReplayer

	plan *Plan
	// wanted has the column of each name that was asked for, or why it has none.
	wanted []wantedColumn
	// counters has the columns of the replayer's events.
	counters []int
	sums     []*KernelSum
	// needsRecords says that some column is of activity.
	needsRecords bool

	// The rest is of the launch between Begin and End.
	launch component.Use
	graph  backend.Graph
	// trace is nil if there are no records, and untraced then says why.
	trace    *activity.KernelTrace
	untraced error
}

type wantedColumn struct {
	position int
	lacking  error
}

// OpenKernelReplay takes the counters of a device, for the calling thread's context. The names are put on that device.
// One that cannot be counted gets invalid values.
func OpenKernelReplay(device int, names []eventtable.Name) (*KernelReplay, error) {
	r := &KernelReplay{device: device}
	var columns []Column
	for _, name := range names {
		event, err := resolveForKernelReplay(name, device)
		position := columnOf(columns, event.Name)
		if err == nil && position < 0 {
			position = len(columns)
			columns = append(columns, Column{Event: event, Asked: name})
		}
		r.wanted = append(r.wanted, wantedColumn{position, err})
	}
	if len(columns) == 0 {
		if len(names) > 0 {
			return nil, r.wanted[0].lacking
		}
		return nil, component.Errorf(component.ErrInvalid, "there are no events to replay kernels for")
	}
	r.plan = PlanOf(columns)
	counters := slices.DeleteFunc(r.plan.counted(), func(event Event) bool { return !isGPUCounter(event) })
	r.counters = r.plan.positionsOf(counters)
	r.needsRecords = len(counters) < len(r.plan.counted())

	var err error
	r.backend, err = kernelReplayingBackend(r.plan.counted()[0].Name.Component)
	if err != nil {
		return nil, err
	}
	r.replayer, err = r.backend.NewKernelReplayer(device, counters)
	if err != nil {
		return nil, err
	}
	if err := r.replayer.Open(0); err != nil {
		_ = r.replayer.Close() // the first failure is the one to report
		return nil, err
	}
	return r, nil
}

func resolveForKernelReplay(name eventtable.Name, device int) (Event, error) {
	name.Device = device
	event, err := Resolve(name, "")
	if err == nil && event.Name.Scope == eventtable.ScopeAuto {
		name.Scope = eventtable.ScopeContext
		event, err = Resolve(name, "")
	}
	if err != nil {
		return Event{}, err
	}
	for _, counted := range event.Counted() {
		if err := CheckKernelReplay(counted); err != nil {
			return Event{}, err
		}
	}
	return event, nil
}

// Passes is how often each kernel runs.
func (r *KernelReplay) Passes() int { return r.replayer.Passes() }

// Begin comes just before a launch of a kernel or a graph, and never while a graph is being captured. It waits for
// earlier work, and takes the GPU again if that was released. After a failure the launch runs as it is, the GPU
// has been released, and End is not called.
//
// For a graph that cannot be replayed it releases the GPU instead, and only switches on the records.
func (r *KernelReplay) Begin(launch component.Use) error {
	r.launch = launch
	r.graph = backend.Graph{}
	isGraph := launch.Kind == component.LaunchGraph
	if isGraph {
		r.graph = r.backend.Graph(launch.Graph)
	}
	if isGraph && !r.graph.Replayable {
		return r.beginTracedGraph()
	}
	if err := r.replayer.Open(r.graph.Nodes); err != nil {
		_ = r.Release() // the first failure is the one to report
		return err
	}
	// The records beside counters are of the serial kind. CUPTI 13.0 crashes in a process that keeps changing between
	// that and the concurrent kind, so a caller that uses the latter between replays must not ask for activity.
	if isGraph || r.needsRecords {
		r.trace, r.untraced = r.backend.TraceKernels(r.device)
	}
	err := r.replayer.Begin()
	if err != nil {
		_ = r.Release() // the first failure is the one to report
	}
	return err
}

// End comes when the launch has returned, and gives its kernels in their order. Their counts are valid until the
// next Begin or Release. After a failure the GPU has been released.
func (r *KernelReplay) End(launch component.Use) ([]ReplayedKernel, error) {
	isGraph := r.launch.Kind == component.LaunchGraph
	if isGraph && !r.graph.Replayable {
		return r.endTracedGraph(launch.Failed)
	}
	ranges, full, err := r.replayer.End()
	if err != nil {
		_ = r.Release() // the first failure is the one to report
		return nil, err
	}
	if isGraph {
		traced, err := r.kernelsOfGraph(launch.Failed)
		if err != nil {
			_ = r.Release() // the first failure is the one to report
			return nil, err
		}
		return r.pair(traced, ranges, full), nil
	}
	traced, _ := r.finishTrace() // the values that need a record say that there is none
	if launch.Failed && len(ranges) == 0 {
		return nil, nil
	}
	size := backend.SizeOfGrid(r.launch.Size.Grid.Count(), r.launch.Size.Block.Count())
	kernel := activity.TracedKernel{Symbol: r.launch.Symbol, Size: size}
	if i := slices.IndexFunc(traced, func(k activity.TracedKernel) bool { return k.Symbol == kernel.Symbol }); i >= 0 {
		kernel = traced[i]
	}
	if len(ranges) == 1 && !full {
		// The sizes need not agree, since the range also has the kernels that this one has launched.
		return []ReplayedKernel{r.paired(kernel, ranges[0])}, nil
	}
	return r.pair([]activity.TracedKernel{kernel}, ranges, full), nil
}

// pair gives each kernel its range, or the reason why that is not certain.
func (r *KernelReplay) pair(traced []activity.TracedKernel, ranges []backend.KernelRange, full bool) []ReplayedKernel {
	var launched, counted []backend.KernelSize
	for _, kernel := range traced {
		launched = append(launched, kernel.Size)
	}
	for _, kernelRange := range ranges {
		counted = append(counted, kernelRange.Size)
	}
	positions, whyNot := pairRanges(launched, counted, full)
	kernels := make([]ReplayedKernel, len(traced))
	for i, position := range positions {
		if position == noRange {
			kernels[i] = ReplayedKernel{TracedKernel: traced[i], Unpaired: whyNot, replay: r}
		} else {
			kernels[i] = r.paired(traced[i], ranges[position])
		}
	}
	return kernels
}

// finishTrace does nothing if no trace is open.
func (r *KernelReplay) finishTrace() ([]activity.TracedKernel, error) {
	trace := r.trace
	if trace == nil {
		return nil, r.untraced
	}
	r.trace = nil
	return trace.Finish()
}

// Release gives the GPU back, until the next Begin. The sums stay good.
func (r *KernelReplay) Release() error {
	// The records go first, since with no counters in use they would be of another kind.
	_, _ = r.finishTrace() // nobody wants them
	return r.replayer.Release()
}

// Close releases the GPU and frees the sums.
func (r *KernelReplay) Close() error {
	err := r.Release()
	for _, sum := range r.sums {
		err = errors.Join(err, sum.close())
	}
	r.sums = nil
	return errors.Join(err, r.replayer.Close())
}
