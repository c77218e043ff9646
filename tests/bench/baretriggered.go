package main

import (
	"time"

	"github.com/gopapi/gopapi/internal/tool/workload"
	"github.com/gopapi/gopapi/native"
	"github.com/gopapi/gopapi/native/nvperf"
)

// bareTriggered makes the vendor's calls that a count by the triggered sampler needs, and nothing else.
type bareTriggered struct {
	bareMetrics
	gpu     *workload.GPU
	sampler *nvperf.PeriodicSampler
	prefix  native.Buffer
	// Each trigger gives one sample.
	triggered, taken int
	unacknowledged   int // bytes that have been decoded
	total            float64
}

const (
	bareRingSamples = 256
	bareBufferSize  = 64 << 20
)

func (b bench) openBareTriggered() *bareTriggered {
	address := must(b.gpu.Driver.DeviceGetPCIBusID(b.gpu.Device))
	s := &bareTriggered{gpu: b.gpu, sampler: must(b.host.NewPeriodicSampler(address))}
	evaluator := must(b.host.NewSamplerEvaluator(b.chip))
	s.bareMetrics = newBareMetrics(fourSampledMetrics, evaluator, must(b.host.NewSamplerConfig(b.chip, nil)))
	s.prefix = must(b.host.CounterDataPrefix(b.chip, nil, s.raw))
	check(s.sampler.BeginSession(bareBufferSize))
	s.image = must(s.sampler.NewCircularImage(s.prefix, bareRingSamples))
	check(s.sampler.SetConfig(s.config))
	check(s.sampler.StartSampling())
	s.read()
	s.total = 0 // the first sample has no true beginning
	return s
}

// trigger waits for the launched work, and ends a sample.
func (s *bareTriggered) trigger() {
	check(s.gpu.Wait())
	check(s.sampler.CPUTrigger())
	s.triggered++
}

// decode adds the samples that are whole to the total.
func (s *bareTriggered) decode() {
	used, overflow, err := s.sampler.GetRecordBufferStatus()
	check(err)
	if overflow {
		failf("the bare sampler's buffer has overflowed")
	}
	if used <= s.unacknowledged {
		return
	}
	s.unacknowledged += must(s.sampler.DecodeCounters(s.image, used-s.unacknowledged))
	if s.unacknowledged > bareBufferSize/64 {
		check(s.sampler.AcknowledgeRecordBuffer(s.unacknowledged))
		s.unacknowledged = 0
	}
	completed := must(s.sampler.CompletedUpTo(s.image))
	for ; s.taken%bareRingSamples != completed%bareRingSamples; s.taken++ {
		s.total += s.evaluate(s.taken % bareRingSamples)
	}
}

// catchUp decodes until it has the sample of every trigger.
func (s *bareTriggered) catchUp() {
	for begun := time.Now(); s.taken < s.triggered; s.decode() {
		if time.Since(begun) > 2*time.Second {
			failf("the bare sampler has given %d samples for %d triggers", s.taken, s.triggered)
		}
	}
}

func (s *bareTriggered) read() {
	s.trigger()
	s.catchUp()
}

func (s *bareTriggered) close() {
	check(s.sampler.StopSampling())
	check(s.sampler.EndSession())
	s.free()
	s.prefix.Free()
}
