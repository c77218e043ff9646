package cupti

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/component/cupti/internal/device"
	"github.com/gopapi/gopapi/component/cupti/internal/eventapi"
	"github.com/gopapi/gopapi/component/cupti/internal/monitoring"
	"github.com/gopapi/gopapi/component/cupti/internal/nvlib"
	"github.com/gopapi/gopapi/component/cupti/internal/perfworks"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/backend"
	"github.com/gopapi/gopapi/internal/backend/activity"
)

const (
	// leastReplayRanges and mostReplayedNodes bound the counter-data image of a replay. Each range takes 40 kB or more,
	// and a millisecond when the session opens.
	leastReplayRanges = 128
	mostReplayedNodes = 8192
	// rangesOfALaunch leaves room for kernels that the driver or other threads add. With a range to spare,
	// only a loss fills the image. The Profiler API reports that in no other way.
	rangesOfALaunch = 9
)

// replayControls are counted for every kernel, after the caller's events. They are the fields of a backend.KernelRange.
var replayControls = [...]string{"sm__ctas_launched", "sm__warps_launched", "gpu__time_duration"}

// kernelReplayer is the backend.KernelReplayer. It uses CUPTI's auto range, in which each kernel is a range
// that is known only by its number.
type kernelReplayer struct {
	*gpuState
	// results has one for each event, and then one for each of replayControls.
	results []float64
	// used is how many ranges of the image belong to earlier launches.
	used   int
	ranges []backend.KernelRange
}

// ReplayControls implements backend.KernelReplaying.
func (nvidia) ReplayControls(number int) (controls []eventtable.Event, err error) {
	for _, base := range replayControls {
		name := eventtable.Name{Component: eventtable.CUDA, Base: base, Stat: "sum", Device: number}
		control, err := resolveMetric(name, "")
		if err != nil {
			return nil, err
		}
		controls = append(controls, control)
	}
	return controls, nil
}

// NewKernelReplayer implements backend.KernelReplaying.
func (nvidia) NewKernelReplayer(number int, events []eventtable.Event) (backend.KernelReplayer, error) {
	r, err := newKernelReplayer(number, events)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func newKernelReplayer(number int, events []eventtable.Event) (*kernelReplayer, error) {
	old, err := device.UsesEventAPI(number)
	if err != nil {
		return nil, err
	}
	if old || len(events) > 0 && eventapi.Owns(events[0].Name) {
		return nil, component.Errorf(component.ErrDisabled, "kernels are not replayed with CUPTI's old Event API").
			WithCure("replay the whole program, as `gopapi stat --replay` does")
	}
	controls, err := nvidia{}.ReplayControls(number)
	if err != nil {
		return nil, err
	}
	pass := &backend.Pass{Events: slices.Concat(events, controls)}
	d, err := device.ForName(pass.Events[0].Name)
	if err != nil {
		return nil, err
	}
	r := &kernelReplayer{gpuState: newGPUState(d, 0), results: make([]float64, len(pass.Events))}
	r.replaysKernels = true
	r.replaysGraphs = graphsAreWatched.Load() && canReplayGraphs(d) == nil
	r.SetPass(pass)
	if err := r.contexts.Pin(); err != nil {
		_ = r.contexts.Close() // the first failure is the one to report
		return nil, nvlib.Explain(component.ErrDisabled, "getting a context on "+d.String(), err)
	}
	return r, nil
}

// TraceKernels switches on the records that name the kernels of a replay.
func (nvidia) TraceKernels(number int) (*activity.KernelTrace, error) {
	tracer, err := device.LoadTracer()
	if err != nil {
		return nil, err
	}
	return tracer.TraceKernels(monitoring.Monitor.Traced(number))
}

func (r *kernelReplayer) Open(nodes int) error {
	d := r.device
	d.Mu.Lock()
	defer d.Mu.Unlock()
	needed := nodes + rangesOfALaunch
	if d.Owner == r.gpuState && r.used+needed <= r.rangesPerPass {
		return nil
	}
	if err := r.CloseSession(); err != nil {
		return d.ReleaseError(err)
	}
	r.used = 0
	r.rangesPerPass = max(needed, leastReplayRanges, r.rangesPerPass)
	_, err := r.acquire()
	return err
}

func (r *kernelReplayer) Passes() int { return r.passes }

func (r *kernelReplayer) Begin() error {
	return r.begin(func() error {
		if err := r.device.Driver.CtxSynchronize(); err != nil {
			return err
		}
		return r.api.beginReplay()
	})
}

func (r *kernelReplayer) End() (ranges []backend.KernelRange, full bool, err error) {
	err = r.device.Within(r.context, func() (err error) {
		waitErr := r.device.Driver.CtxSynchronize()
		full, err = r.api.endReplay()
		return errors.Join(waitErr, err)
	})
	if err != nil {
		return nil, false, r.device.ReadError(err)
	}
	decoded, err := r.evaluation.Chip.Ranges(r.counterDataImage)
	if err != nil {
		return nil, false, r.device.ReadError(err)
	}
	if decoded < r.used || decoded > r.rangesPerPass {
		return nil, false, r.device.ReadError(
			fmt.Errorf("CUPTI has %d ranges in an image for %d, which had %d", decoded, r.rangesPerPass, r.used))
	}
	r.ranges = r.ranges[:0]
	for index := r.used; index < decoded; index++ {
		if err := r.addRange(index); err != nil {
			return nil, false, r.device.ReadError(err)
		}
	}
	if r.api.keepsRanges() {
		r.used = decoded
	}
	return r.ranges, full || decoded == r.rangesPerPass, nil
}

func (r *kernelReplayer) addRange(index int) error {
	if err := r.evaluation.Sums(r.counterDataImage, index, r.results); err != nil {
		return err
	}
	interval := &perfworks.RangeInterval{Image: r.counterDataImage, Index: index}
	controls := r.results[len(r.results)-len(replayControls):]
	r.ranges = append(r.ranges, backend.KernelRange{
		Interval:    interval,
		Size:        backend.KernelSize{Blocks: wholeNumber(controls[0]), Warps: wholeNumber(controls[1])},
		Nanoseconds: component.Float(math.Round(controls[2])),
	})
	return nil
}

// wholeNumber is 0 for a count that has no value. No launch has that size.
func wholeNumber(count float64) uint64 {
	if count >= 0 && count < math.MaxInt64 {
		return uint64(math.Round(count))
	}
	return 0
}

func (r *kernelReplayer) NewAccumulator() backend.Accumulator {
	return withoutControls{perfworks.NewAccumulator(r.evaluation, &r.device.GPU)}
}

func (r *kernelReplayer) Release() error {
	r.device.Mu.Lock()
	defer r.device.Mu.Unlock()
	return r.device.ReleaseError(r.CloseSession())
}

func (r *kernelReplayer) Close() error {
	return r.device.ReleaseError(r.Release(), r.evaluation.Free(), r.contexts.Close())
}

// withoutControls is an accumulator that gives only the values of the caller's events.
type withoutControls struct{ *perfworks.Accumulator }

func (a withoutControls) Merge(other backend.Accumulator) error {
	return a.Accumulator.Merge(other.(withoutControls).Accumulator)
}

func (a withoutControls) Evaluate(values []component.Value) error {
	all := make([]component.Value, len(values)+len(replayControls))
	err := a.Accumulator.Evaluate(all)
	copy(values, all)
	return err
}
