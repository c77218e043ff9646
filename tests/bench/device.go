package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gopapi/gopapi/internal/tool/workload"
	"github.com/gopapi/gopapi/papi"
)

func startInDeviceScope() *papi.EventSet {
	set := must(papi.NewEventSet())
	for _, metric := range fourSampledMetrics {
		check(set.Add(metric + ":scope=device"))
	}
	check(set.Start())
	return set
}

// deviceRead follows each kernel with a read at once.
func (b bench) deviceRead() []result { return b.deviceReads(5000, func() {}) }

// deviceReadAtRandom waits a random part of the sampling interval before each kernel, so that reads meet every phase.
func (b bench) deviceReadAtRandom() []result {
	random := rand.New(rand.NewPCG(1, 2))
	return b.deviceReads(1000, func() {
		until := time.Now().Add(time.Duration(random.Int64N(int64(bareInterval))))
		for time.Now().Before(until) {
			continue // a sleep would be too coarse
		}
	})
}

func (b bench) deviceReads(reads int, between func()) []result {
	ours, bare := result{by: "gopapi"}, result{by: "bare"}
	set := startInDeviceScope()
	values := make([]papi.Value, len(fourSampledMetrics))
	for read := 1; read <= reads; read++ {
		between()
		b.launchAndWait()
		ours.time(func() { check(set.Read(values)) })
		expect(values[0].Float64(), read*workload.Blocks)
	}
	check(set.Close())
	ours.addP99()

	sampler := b.openBareSampler()
	for read := 1; read <= 1000; read++ {
		between()
		b.launchAndWait()
		bare.time(sampler.read)
		expect(sampler.total, read*workload.Blocks)
	}
	sampler.close()
	// The bare calls take one, two or three decodes, so their median jumps about.
	for _, r := range []*result{&ours, &bare} {
		r.extra += fmt.Sprintf("\t%d mean-ns", r.mean().Nanoseconds())
	}
	return []result{ours, bare}
}

func timeOn(clock int32) time.Duration {
	var used unix.Timespec
	check(unix.ClockGettime(clock, &used))
	return time.Duration(used.Nano())
}

func processorTime() time.Duration { return timeOn(unix.CLOCK_PROCESS_CPUTIME_ID) }

// backgroundTime returns the processor time of all threads but the caller.
func backgroundTime() time.Duration { return processorTime() - timeOn(unix.CLOCK_THREAD_CPUTIME_ID) }

// shareOfCore gives the processor time of a second in which nothing is done but to call drain ten times.
func shareOfCore(by string, drain func()) result {
	const seconds, drains = 2, 20
	begun, before := time.Now(), processorTime()
	for range drains {
		time.Sleep(seconds * time.Second / drains)
		drain()
	}
	share := float64(processorTime()-before) / float64(time.Since(begun))
	return result{
		by:    by,
		times: []time.Duration{time.Duration(share * 1e9)},
		calls: seconds,
		extra: fmt.Sprintf("\t%.2f %%-of-core", 100*share),
	}
}

// deviceIdle gives the processor time that a second of sampling takes, with no reads.
func (b bench) deviceIdle() []result {
	ours := func(by, trigger string) result {
		check(os.Setenv("GOPAPI_SAMPLE_TRIGGER", trigger))
		defer func() { check(os.Unsetenv("GOPAPI_SAMPLE_TRIGGER")) }()
		set := startInDeviceScope()
		defer func() { check(set.Close()) }()
		return shareOfCore(by, func() {})
	}
	usual := ours("gopapi", "")
	onTimer := ours("gopapi-timer", "timer")
	sampler := b.openBareSampler()
	defer sampler.close()
	bare := shareOfCore("bare", func() { sampler.decode(true) })
	decodingOnly := shareOfCore("bare-decoding", func() { sampler.decode(false) })
	return []result{usual, bare, decodingOnly, onTimer}
}

// deviceSlowdown times a loop that launches a kernel of 1 ms and waits for it.
func (b bench) deviceSlowdown() []result {
	const calls = 400
	rounds := 1000
	loop := func() {
		for range calls {
			check(b.gpu.Add(workload.Threads, rounds))
			check(b.gpu.Wait())
		}
	}
	for range 2 { // scales the kernel to 1 ms
		var trial result
		trial.timeMean(calls, loop)
		rounds = int(float64(rounds) * float64(time.Millisecond) / float64(trial.times[0]))
	}
	ours, uncounted := result{by: "gopapi"}, result{by: "uncounted"}
	values := make([]papi.Value, len(fourSampledMetrics))
	var background time.Duration
	for range 3 {
		uncounted.timeMean(calls, loop)
		set := startInDeviceScope()
		before := backgroundTime()
		ours.timeMean(calls, loop)
		background += backgroundTime() - before
		check(set.Stop(values))
		expect(values[0].Float64(), calls*workload.Threads/128)
		check(set.Close())
	}
	ours.extra = fmt.Sprintf("\t%.2f %%-of-core", 100*float64(background)/float64(ours.mean())/float64(ours.calls))
	return []result{ours, uncounted}
}
