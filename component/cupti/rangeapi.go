package cupti

import (
	"errors"
	"os"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/component/cupti/internal/nvlib"
	"github.com/gopapi/gopapi/component/cupti/internal/perfworks"
	"github.com/gopapi/gopapi/native/cupti"
)

// rangeAPI drives one of CUPTI's interfaces with the images of a gpuState. Its
// methods are called with the state's context current.
type rangeAPI interface {
	// open makes the counter-data image, takes the GPU and programs it.
	open() error
	// beginPass empties the counter-data image and begins a pass.
	beginPass() error
	// push opens a range, whose name ends in a NUL.
	push(name []byte) error
	pop() error
	// endPass ends the pass and decodes it into the counter-data image.
	endPass() error
	// endOpenPass ends any range and pass that are open, and keeps the session.
	endOpenPass() error
	// beginReplay and endReplay take the place of the five calls above, in a session that replays kernels. When
	// endReplay returns, the image has a range for each kernel in between, unless CUPTI has dropped some.
	beginReplay() error
	endReplay() (dropped bool, err error)
	// keepsRanges reports whether the image still has the ranges of earlier replays, which use up its room.
	keepsRanges() bool
	// close releases the GPU, from any state.
	close() error
	// holdsGPU reports whether the session is open, as it may still be after close has failed.
	holdsGPU() bool
}

var errDropped = errors.New("CUPTI dropped counter data")

const maxRangeNameLength = 15

// newRangeAPI chooses the Profiler API where it can, since that reports conflicts sooner.
// It cannot do without Perfworks, which makes its counter-data prefix.
func newRangeAPI(g *gpuState, c *perfworks.Chip) (rangeAPI, error) {
	hasProfilerAPI := g.device.CUPTI.HasProfilerAPI() && !c.UsesHostAPI()
	switch nvlib.ForcedInterface() {
	case "":
		if hasProfilerAPI && !g.replaysGraphs {
			return &profilerAPI{gpuState: g}, nil
		}
		return &rangeProfiler{gpuState: g}, nil
	case "profiler":
		if hasProfilerAPI {
			return &profilerAPI{gpuState: g}, nil
		}
	case "range", nvlib.HostInterface:
		if g.replaysKernels && !rangeProfilerReplaysKernels(g.device.CUPTI) {
			return nil, component.Errorf(component.ErrDisabled,
				"the interface that %s asks for cannot replay kernels in %s", nvlib.InterfaceVariable, g.device.CUPTI.Path()).
				WithCure("unset it, or use CUPTI 13.0 or later")
		}
		if g.device.CUPTI.HasRangeProfiler() {
			return &rangeProfiler{gpuState: g}, nil
		}
	default:
		return nil, component.Errorf(component.ErrInvalid,
			"%s=%q", nvlib.InterfaceVariable, os.Getenv(nvlib.InterfaceVariable)).
			WithCure("set it to profiler, range or host, or unset it")
	}
	return nil, component.Errorf(component.ErrDisabled,
		"%s lacks the interface that %s asks for on %s", g.device.CUPTI.Path(), nvlib.InterfaceVariable, c.Name).
		WithCure("unset it; the Range Profiler API needs CUPTI 12.6 or later, and the Profiler API ends with Blackwell")
}

// rangeProfilerReplaysKernels reports whether the Range Profiler API can replay kernels. That of CUPTI 12.9 takes the
// calls with no error, but gives no ranges.
func rangeProfilerReplaysKernels(library *cupti.Library) bool {
	const cupti13 = 130000
	version, _ := library.GetVersion() // 0 on failure
	return version >= cupti13 && library.HasRangeProfiler()
}

// isProfilerAPIRefused reports whether CUPTI has refused the Profiler API for the device's generation.
func isProfilerAPIRefused(err error) bool {
	return nvlib.HasStatus(err, "cuptiProfiler", cupti.StatusLegacyProfilerNotSupported)
}
