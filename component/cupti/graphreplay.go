package cupti

import (
	"errors"
	"fmt"
	"sync"

	"github.com/gopapi/gopapi/component/cupti/internal/device"
	"github.com/gopapi/gopapi/component/cupti/internal/nvlib"
	"github.com/gopapi/gopapi/internal/backend"
	"github.com/gopapi/gopapi/native/cuda"
)

// When CUPTI fails to replay a graph, the launch has no effect or ends in an illegal instruction. So a graph is
// replayed only in the way that has worked on an H100:
//
//   - It was instantiated while profiling was enabled. A later session can then replay it, or leave it alone.
//   - The Range Profiler API replays it. The Profiler API stops at a node that copies.
//   - It has only the kinds of node, launch and edge that the GPU suite tries. graphcontents.go checks that.

// instantiating has a backend.Graph for each original that is between PrepareGraph and its finish.
var instantiating sync.Map

// canReplayGraphs says why no graph can be replayed on a device.
func canReplayGraphs(d *device.Device) error {
	switch {
	case !rangeProfilerReplaysKernels(d.CUPTI):
		return errors.New("replaying one needs CUPTI 13.0 or later")
	case nvlib.ForcedInterface() == "profiler":
		return fmt.Errorf("%s asks for an interface that cannot replay one", nvlib.InterfaceVariable)
	default:
		return nil
	}
}

// InspectGraph implements backend.KernelReplaying.
func (nvidia) InspectGraph(original uintptr) backend.Graph {
	driver, err := cuda.Load()
	if err != nil {
		return backend.Graph{}
	}
	return inspectGraph(driver, cuda.Graph(original))
}

// PrepareGraph implements backend.KernelReplaying. It uses a session of its own, since a graph that is instantiated
// while operations are counted keeps the patches that count them.
func (nvidia) PrepareGraph(number int, original uintptr, graph backend.Graph) (finish func()) {
	var replayer *kernelReplayer
	if graph.NoReplay == "" {
		var err error
		replayer, err = beginEmptyReplay(number)
		if err != nil {
			graph.NoReplay = err.Error()
		}
	}
	graph.Replayable = replayer != nil
	instantiating.Store(original, graph)
	return func() {
		instantiating.Delete(original)
		if replayer != nil {
			_ = replayer.Close() // if the GPU stays taken, its next user fails and says so
		}
	}
}

// beginEmptyReplay enables profiling in the calling thread's context, until the replayer is closed.
func beginEmptyReplay(number int) (*kernelReplayer, error) {
	r, err := newKernelReplayer(number, nil)
	if err != nil {
		return nil, err
	}
	err = canReplayGraphs(r.device)
	if err == nil {
		err = r.Open(0)
	}
	if err == nil {
		err = r.Begin()
	}
	if err != nil {
		_ = r.Close() // the first failure is the one to report
		return nil, err
	}
	return r, nil
}
