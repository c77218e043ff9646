package cupti

import (
	"errors"
	"fmt"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/component/cupti/internal/device"
	"github.com/gopapi/gopapi/component/cupti/internal/nvlib"
	"github.com/gopapi/gopapi/component/cupti/internal/perfworks"
	"github.com/gopapi/gopapi/native"
)

// gpuState is all that one event set or recorder has on one GPU, in context scope. It follows PAPI's
// cuptip_gpu_state_t.
//
// From acquire to markIdle only its collector's caller uses it. At other times Device.Mu guards it,
// since another collector may close its session to take the GPU.
type gpuState struct {
	device   *device.Device
	contexts device.ContextChoice
	// rangesPerPass is how many ranges the counter-data image holds.
	rangesPerPass int
	// replaysKernels says that each kernel is a range, and that CUPTI runs it for as many passes as the events need.
	replaysKernels bool
	// replaysGraphs says that those kernels may be in graphs, which takes the Range Profiler API.
	replaysGraphs bool

	// PassSelection has the event names (Selected.VendorNames) and their raw metric requests (Selected.Raw).
	perfworks.PassSelection
	// evaluation has the evaluator and the counter-data prefix. The first session makes it. It outlasts
	// the session, since accumulators need it.
	evaluation *perfworks.Evaluation

	// The rest lasts from openSession to CloseSession.

	// context is the one whose kernels are counted.
	context device.Context
	// availabilityImage says which counters this GPU has. The device owns it.
	availabilityImage native.Buffer
	// configImage programs the counters for the raw metric requests.
	configImage native.Buffer
	// passes is how many the config image has, if kernels are replayed.
	passes int
	// counterDataImage receives the counts of each range.
	counterDataImage native.Buffer
	// scratchBuffer is CUPTI's working memory for the counter-data image. Only the Profiler API needs one.
	scratchBuffer native.Buffer
	// api is the interface of CUPTI that drives the session.
	api rangeAPI
	// graphs watches for graph launches, only while the GPU is busy.
	graphs graphGuard
}

func newGPUState(d *device.Device, rangesPerPass int) *gpuState {
	return &gpuState{device: d, contexts: d.NewContextChoice(), rangesPerPass: rangesPerPass}
}

// acquire takes the GPU for this state's session, and reports whether the session had to be opened. The caller
// holds Device.Mu.
func (g *gpuState) acquire() (opened bool, err error) {
	d := g.device
	if d.Busy.Load() {
		return false, d.InUseError(false)
	}
	chosen, err := g.contexts.Choose()
	if err != nil {
		return false, nvlib.Explain(component.ErrDisabled, "getting a context on "+d.String(), err)
	}
	opened = d.Owner != g || g.context != chosen
	if opened {
		if d.IsGreen(chosen) {
			return false, device.InGreenContext.ErrorFor(component.ErrDisabled, d)
		}
		d.Evict()
		if err := device.OnSessionThread(func() error { return g.openSession(chosen) }); err != nil {
			_ = g.CloseSession() // the first failure is the one to report
			return false, d.StartError(err)
		}
	}
	err = d.Acquire()
	if err == nil {
		g.graphs.start(g.Selected, chosen)
	} else if opened {
		_ = g.CloseSession() // the first failure is the one to report
	}
	return opened, err
}

// openSession makes the state the device's owner. If CUPTI refuses the Profiler API for this GPU, it tries
// again with the host API. It runs on the session thread, for a caller that holds Device.Mu. CloseSession must
// follow, also after a failure.
func (g *gpuState) openSession(in device.Context) error {
	isFirst := g.evaluation == nil
	err := g.tryToOpen(in)
	if !isProfilerAPIRefused(err) || !isFirst || nvlib.ForcedInterface() != "" {
		return err
	}
	// No accumulator has seen the evaluation yet, so one of the host API can take its place.
	g.device.LacksProfilerAPI.Store(true)
	err = errors.Join(g.CloseSession(), g.evaluation.Free())
	g.evaluation = nil
	if err != nil {
		return err
	}
	return g.tryToOpen(in)
}

// tryToOpen makes the images and the evaluation, and programs the GPU.
func (g *gpuState) tryToOpen(in device.Context) error {
	d := g.device
	d.Owner = g
	g.context = in
	if err := g.LookUp(d.Chip); err != nil {
		return err
	}
	c, selected, err := g.chooseChip()
	if err != nil {
		return err
	}
	g.api, err = newRangeAPI(g, c)
	if err != nil {
		return err
	}
	g.availabilityImage, err = d.FetchAvailability(in)
	if err != nil {
		return err
	}
	if g.replaysKernels {
		g.configImage, g.passes, err = c.ReplayConfigImage(selected, g.availabilityImage)
	} else {
		g.configImage, err = c.ConfigImage(selected, g.availabilityImage)
	}
	if err != nil {
		return err
	}
	if g.evaluation == nil {
		g.evaluation, err = d.NewEvaluation(c, selected, g.availabilityImage)
		if err != nil {
			return err
		}
	}
	return d.Within(in, g.api.open)
}

// chooseChip returns the chip that schedules and evaluates a session, and the selection in that chip's terms. It is
// the device's chip, unless the need for the host API arose after the device was loaded.
func (g *gpuState) chooseChip() (*perfworks.Chip, perfworks.Selection, error) {
	d := g.device
	needsHostAPI := d.LacksProfilerAPI.Load() || nvlib.ForcedInterface() == nvlib.HostInterface
	if g.evaluation != nil {
		needsHostAPI = g.evaluation.Chip.UsesHostAPI()
	}
	if !needsHostAPI || d.Chip.UsesHostAPI() {
		return d.Chip, g.Selected, nil
	}
	c, err := d.Chip.ThroughHostAPI()
	if err != nil {
		return nil, perfworks.Selection{}, err
	}
	selected, err := g.Selected.ForHostAPI()
	return c, selected, err
}

// CloseSession implements device.Session. It keeps the evaluation, which accumulators may still use.
func (g *gpuState) CloseSession() (err error) {
	d := g.device
	if d.Owner != g {
		return nil
	}
	if g.api != nil && g.api.holdsGPU() {
		err = d.Within(g.context, g.api.close)
		if errors.Is(err, device.ErrContextGone) {
			d.HasLeakedSession = true
			err = nil
		}
	}
	// CUPTI may yet write to the images of a session that could not be ended.
	if g.api == nil || !g.api.holdsGPU() {
		g.configImage.Free()
		g.counterDataImage.Free()
		g.scratchBuffer.Free()
	}
	g.configImage = nil
	g.counterDataImage = nil
	g.scratchBuffer = nil
	g.api = nil
	d.Owner = nil
	g.markIdle()
	return err
}

// markIdle undoes acquire, but leaves the session open. The caller holds Device.Mu.
func (g *gpuState) markIdle() {
	g.graphs.stop()
	g.device.Busy.Store(false)
}

// begin calls f, which begins a pass, with the context current. Only now does the Range Profiler API take the
// GPU, so a failure is one of starting, and closes the session.
func (g *gpuState) begin(f func() error) error {
	d := g.device
	err := d.Within(g.context, f)
	d.Mu.Lock()
	defer d.Mu.Unlock()
	if err != nil {
		_ = g.CloseSession() // the first failure is the one to report
		return d.StartError(err)
	}
	d.HasLeakedSession = false
	return nil
}

// push opens a range, with the context current. It first waits for the context's work, which CUPTI does only
// for some counters. The wait lies outside the range, so that it adds nothing to the range's duration.
func (g *gpuState) push(name []byte) error {
	if err := g.device.Driver.CtxSynchronize(); err != nil {
		return err
	}
	return g.api.push(name)
}

// pop closes the range, and then waits as push does.
func (g *gpuState) pop() error {
	if err := g.api.pop(); err != nil {
		return err
	}
	return g.device.Driver.CtxSynchronize()
}

// decodePass ends a pass, and checks that CUPTI has delivered all ranges that were pushed. The context is
// current.
func (g *gpuState) decodePass(pushed int) error {
	if err := g.api.endPass(); err != nil {
		return err
	}
	ranges, err := g.evaluation.Chip.Ranges(g.counterDataImage)
	if err == nil && ranges != pushed {
		return fmt.Errorf("CUPTI delivered %d ranges in place of %d", ranges, pushed)
	}
	return err
}

// IsSampler implements device.Session.
func (*gpuState) IsSampler() bool { return false }
