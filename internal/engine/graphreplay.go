package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/internal/backend"
	"github.com/gopapi/gopapi/internal/backend/activity"
)

// This file has the part of a KernelReplay that concerns graphs. Only a graph that was prepared when it was
// instantiated is replayed. Any other runs once with no session open, and its kernels get what their records say.

// vendorKernelPrefix begins the names of the kernels with which CUPTI saves and restores memory, such as tools_memcmp.
// Their records pass for those of a graph's nodes.
const vendorKernelPrefix = "tools_"

// ForeseeKernelReplay is called before the program instantiates any graph, and before OpenKernelReplay. It starts
// no driver, and holds the vendor's callbacks for good.
func ForeseeKernelReplay(vendor string) error {
	b, err := kernelReplayingBackend(vendor)
	if err != nil {
		return err
	}
	return b.WatchGraphs()
}

// GraphOf returns what is known of the graph that a call launches or instantiates.
func GraphOf(vendor string, call component.Use) backend.Graph {
	b, err := kernelReplayingBackend(vendor)
	switch {
	case err != nil:
		return backend.Graph{}
	case call.Kind == component.InstantiateGraph:
		return b.InspectGraph(call.Graph)
	default:
		return b.Graph(call.Graph)
	}
}

// PrepareGraph comes just before a call that instantiates a graph, and finish just after. It waits for the
// context's work, and needs the device's counters to be free. After a failure the graph is not replayed.
// The contents are those that GraphOf has given for the call.
func PrepareGraph(vendor string, device int, call component.Use, contents backend.Graph) (finish func()) {
	b, err := kernelReplayingBackend(vendor)
	if err != nil {
		return func() {}
	}
	return b.PrepareGraph(device, call.Graph, contents)
}

// BeforeUncountedGraph comes before the launch of a graph that does not lie between Begin and End.
func (r *KernelReplay) BeforeUncountedGraph(launch component.Use) error {
	if r.backend.Graph(launch.Graph).Replayable {
		return nil
	}
	return r.Release()
}

func (r *KernelReplay) beginTracedGraph() error {
	if err := r.Release(); err != nil {
		return err
	}
	r.trace, r.untraced = r.backend.TraceKernels(r.device)
	return r.untraced
}

// endTracedGraph waits for a graph that has not been replayed.
func (r *KernelReplay) endTracedGraph(failed bool) ([]ReplayedKernel, error) {
	traced, err := r.kernelsOfGraph(failed)
	if err != nil {
		return nil, err
	}
	whyNot := "the kernel ran in a graph that was not replayed: " +
		cmp.Or(r.graph.NoReplay, "the counters could not be taken when it was instantiated") +
		"; estimate its counters with --sampled, or launch it without a graph"
	kernels := make([]ReplayedKernel, len(traced))
	for i, kernel := range traced {
		kernels[i] = ReplayedKernel{
			TracedKernel: kernel, Time: kernel.RecordedTime(), Unpaired: whyNot, replay: r, ranFree: true,
		}
	}
	return kernels, nil
}

// kernelsOfGraph finishes the trace of a graph's launch, and returns the program's kernels in their order.
func (r *KernelReplay) kernelsOfGraph(failed bool) ([]activity.TracedKernel, error) {
	traced, err := r.finishTrace()
	if r.graph.Replayable {
		traced = slices.DeleteFunc(traced, func(kernel activity.TracedKernel) bool {
			isOfVendor := !kernel.InGraph() || strings.HasPrefix(kernel.Symbol, vendorKernelPrefix)
			return isOfVendor && !slices.Contains(r.graph.Symbols, kernel.Symbol)
		})
	}
	mayHaveKernels := !r.graph.Complete || len(r.graph.Symbols) > 0
	if err == nil && len(traced) == 0 && !failed && mayHaveKernels {
		err = errors.New("the vendor's library gave no records of them")
	}
	if err != nil {
		return nil, component.Errorf(component.ErrLost, "the kernels of a graph cannot be named: %w", err)
	}
	return traced, nil
}
