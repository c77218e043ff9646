package inject

import (
	"cmp"
	"time"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/backend/activity"
	"github.com/gopapi/gopapi/internal/base/launchdata"
	"github.com/gopapi/gopapi/internal/engine"
	"github.com/gopapi/gopapi/internal/tool/explain/survey"
	"github.com/gopapi/gopapi/report"
)

// surveyedGPU implements survey.GPU, but for the counters, which surveycounters.go has. The GPU's gate guards it.
//
// Counters and samples are those of one context, which is the first that is used after each opening.
type surveyedGPU struct {
	session *Session
	gpu     *gpu

	// These are set while it is open. failure says why records and waits cannot be had.
	isOpen  bool
	context uintptr
	source  engine.RecordSource
	device  activity.Device
	failure error
	// waitEnded is nil unless a wait for the GPU has outlasted its timeout. It gets whether that wait worked.
	waitEnded chan bool
	// grace is how long the next Idle waits for that wait. It shrinks, so that a GPU that stays busy costs little.
	grace time.Duration

	feed   *activity.Feed
	limits launchdata.GPU
	// heldUp says that the last flush has not brought all records.
	heldUp bool
	// defect says why records are missing.
	defect string

	sampler *engine.PCSampler
	// earlierSamples are those of samplers that have been closed.
	earlierSamples *report.PCSamples

	counters surveyCounters
	// launch is the present one. Only a launch that keeps the gate can rely on it until After.
	launch component.Use
}

// openFor does nothing if it is open. The calling thread has the context.
func (h *surveyedGPU) openFor(context uintptr) {
	if h.isOpen {
		return
	}
	h.isOpen = true
	h.context = context
	h.source, h.failure = engine.RecordSourceOf(h.session.job.Vendor)
	if h.failure == nil {
		h.device = h.source.Traced(h.gpu.number)
		_, h.failure = h.device.Open()
	}
}

// close waits for the GPU, calls stop to end the survey's use of it, and frees the rest.
func (h *surveyedGPU) close(stop func()) {
	if !h.isOpen {
		return
	}
	if h.waitEnded != nil {
		<-h.waitEnded
		h.waitEnded = nil
	}
	stop()
	// All has been taken from these, so a failure to close them loses nothing.
	if h.sampler != nil {
		_ = h.sampler.Close()
		h.earlierSamples = h.samples()
		h.sampler = nil
	}
	h.counters.close()
	if h.failure == nil {
		_ = h.device.Close()
	}
	h.isOpen = false
}

// launchOf describes a launch to the survey, and keeps it for Begin and End.
func (h *surveyedGPU) launchOf(use component.Use, k *kernel) survey.Launch {
	h.launch = use
	launch := survey.Launch{
		Key:   survey.Key{Symbol: use.Symbol, Size: sizeOf(use.Size)},
		Graph: use.Graph, IsGraph: use.Kind == component.LaunchGraph,
	}
	switch {
	case h.gpu.partitioned.Load():
		launch.Forbidden = "the program has made a green context, whose kernels the counters cannot tell apart"
	case use.Context != h.context:
		launch.Forbidden = "it runs in another context than the first that the program used on its GPU"
	case launch.IsGraph && k.collective:
		launch.Forbidden = "it runs in a graph that may have a collective, and waiting for one can hang the program"
	case launch.IsGraph && use.Graph == 0:
		launch.Forbidden = "this vendor's counters cannot tell the kernels of a graph apart"
	}
	return launch
}

// Idle waits on another thread, since no vendor's wait has a timeout. While such a wait goes on, the GPU is not idle.
func (h *surveyedGPU) Idle(timeout time.Duration) bool {
	if h.failure != nil || h.gpu.survey.calls > 0 {
		return false
	}
	if h.waitEnded != nil {
		select {
		case <-h.waitEnded:
		case <-time.After(min(timeout, h.grace)):
			h.grace /= 2
			return false
		}
	}
	ended := make(chan bool, 1)
	h.waitEnded = ended
	h.grace = gateTimeout
	go func(device activity.Device) {
		worked := false // asOwnCall does nothing once the counting has ended
		h.session.asOwnCall(func(*thread) {
			_, err := device.Wait()
			worked = err == nil
		})
		ended <- worked
	}(h.device)
	select {
	case worked := <-ended:
		h.waitEnded = nil
		return worked
	case <-time.After(timeout):
		return false
	}
}

// MakeWay takes the other gates with a timeout, since their holders may be asking for this one.
func (h *surveyedGPU) MakeWay(forCounters bool) bool {
	var gpus []*gpu
	h.session.locked(func() { gpus = h.session.gpus })
	for _, other := range gpus {
		if other == h.gpu {
			continue
		}
		if !other.acquireWithin(gateTimeout) {
			return false
		}
		yielded := other.survey == nil || other.survey.Yield(forCounters)
		other.release()
		if !yielded {
			return false
		}
	}
	return true
}

func (h *surveyedGPU) StartRecords() error {
	if h.failure != nil {
		return h.failure
	}
	feed, err := h.source.OpenFeed(h.gpu.number, false)
	if err != nil {
		return err
	}
	h.feed = feed
	h.limits, _ = feed.GPU() // the rules that need these say that they are missing
	return nil
}

func (h *surveyedGPU) StopRecords() {
	if h.heldUp {
		h.defect = cmp.Or(h.defect, "work on another GPU held up some records")
	}
	_ = h.feed.Close() // if the records stay on, taking the counters fails and says so
	h.feed = nil
}

func (h *surveyedGPU) Records(flush bool) (records []survey.Record) {
	if flush {
		complete, err := h.feed.Wait(false)
		if err != nil {
			h.defect = err.Error()
		}
		h.heldUp = !complete
	}
	launches, _ := h.feed.Take(nil)
	h.defect = cmp.Or(h.defect, h.feed.Defect())
	for _, launch := range launches {
		if launch.Transfer() == "" {
			record := h.recordOf(launch.Symbol, launch.Config, time.Duration(launch.End-launch.Start))
			record.InGraph = launch.InGraph
			records = append(records, record)
		}
	}
	return records
}

// recordOf gives a size only where the vendor's callbacks give one, so that a launch and its record have one key.
func (h *surveyedGPU) recordOf(symbol string, config launchdata.Config, duration time.Duration) survey.Record {
	record := survey.Record{Key: survey.Key{Symbol: symbol}, Time: duration, Config: config}
	if h.session.job.Vendor == eventtable.CUDA {
		record.Size = sizeOf(config.Size())
	}
	return record
}

func sizeOf(size launchdata.Size) survey.Size {
	return survey.Size{Blocks: size.Grid.Count(), ThreadsPerBlock: size.Block.Count()}
}

func (h *surveyedGPU) Limits() launchdata.GPU { return h.limits }

func (h *surveyedGPU) StartSampling() error {
	if h.sampler == nil {
		sampler, err := engine.NewPCSampler(h.session.job.Vendor, h.gpu.number)
		if err != nil {
			return err
		}
		h.sampler = sampler
	}
	if err := h.session.claim(h.gpu); err != nil {
		return err
	}
	err := h.sampler.Resume()
	if err != nil {
		h.gpu.releaseClaim()
	}
	return err
}

func (h *surveyedGPU) StopSampling() {
	_ = h.sampler.Pause() // the samples say what was lost
	h.gpu.releaseClaim()
}

func (h *surveyedGPU) samples() *report.PCSamples {
	if h.sampler == nil {
		return h.earlierSamples
	}
	return report.SumPCSamples(h.earlierSamples, h.sampler.Samples())
}
