package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/gopapi/gopapi/internal/tool/workload"
	"github.com/gopapi/gopapi/papi"
)

// The jobs of this file count in auto scope, which takes the triggered sampler if no other process has a context.

const autoByDefault = "GOPAPI_SCOPE=auto"

func inAutoScope() (names []string) {
	for _, metric := range fourMetrics {
		names = append(names, metric+":scope=auto")
	}
	return names
}

// expectSampled also makes sure that auto scope has not fallen back on context scope.
func expectSampled(counted papi.Value, want int) {
	expect(counted.Float64(), want)
	if way := counted.CountedBy(); way != "sampler" {
		failf("auto scope has counted by %q; another process may be using the GPU", way)
	}
}

func (b bench) autoRead() []result {
	const reads = 2500 // in each round
	ours, bare := result{by: "gopapi"}, result{by: "bare"}
	values := make([]papi.Value, len(fourMetrics))
	for range roundCount {
		set := must(papi.NewEventSet(inAutoScope()...))
		check(set.Start())
		read := func() { check(set.Read(values)) }
		for call := 1; call <= reads; call++ {
			b.launchAndWait()
			ours.time(read)
			expectSampled(values[0], call*workload.Warps)
		}
		ours.extra = fmt.Sprintf("\t%.0f allocs/op", testing.AllocsPerRun(10, read))
		check(set.Close())

		sampler := b.openBareTriggered()
		for call := 1; call <= reads/5; call++ {
			b.launchAndWait()
			bare.time(sampler.read)
			expect(sampler.total, call*workload.Blocks)
		}
		sampler.close()
	}
	ours.addP99()
	bare.addP99()
	return []result{ours, bare}
}

func (b bench) autoStartStop() []result {
	const calls = 200 // in each round
	ours, bare := result{by: "gopapi"}, result{by: "bare"}
	values := make([]papi.Value, len(fourMetrics))
	for range roundCount {
		set := must(papi.NewEventSet(inAutoScope()...))
		check(set.Start())
		check(set.Stop(nil))
		for range calls {
			ours.time(func() {
				check(set.Start())
				b.launchAndWait()
				check(set.Stop(values))
			})
			expectSampled(values[0], workload.Warps)
			b.launchAndWait() // must not be counted
		}
		check(set.Close())

		sampler := b.openBareTriggered()
		for range calls {
			bare.time(func() {
				sampler.trigger()
				b.launchAndWait()
				sampler.read()
			})
			expect(sampler.values[0], workload.Blocks)
			b.launchAndWait()
		}
		sampler.close()
	}
	return []result{ours, bare}
}

// autoRegion times a region around a kernel. It includes the set-up, the decoding and the closing.
func (b bench) autoRegion() []result {
	const calls, regionsPerDecode = 5000, 100
	ours, bare := result{by: "gopapi"}, result{by: "bare"}
	ours.timeMean(calls, func() {
		recorder := must(papi.NewRecorder(inAutoScope()...))
		for range calls {
			step := recorder.Begin("step")
			b.launchAndWait()
			check(step.End())
		}
		check(recorder.Close())
		expectSampled(must(recorder.Report()).Runs[0].Regions[0].Inclusive.Values[0].Value, calls*workload.Warps)
	})
	bare.timeMean(calls, func() {
		sampler := b.openBareTriggered()
		for call := 1; call <= calls; call++ {
			sampler.trigger()
			b.launchAndWait()
			sampler.trigger()
			if call%regionsPerDecode == 0 {
				sampler.catchUp()
			}
		}
		expect(sampler.total, calls*workload.Blocks)
		sampler.close()
	})
	return []result{ours, bare}
}

// autoIdle gives the processor time that a second of counting takes, with no reads.
func (b bench) autoIdle() []result {
	set := must(papi.NewEventSet(inAutoScope()...))
	check(set.Start())
	b.launchAndWait()
	time.Sleep(100 * time.Millisecond) // The set-up leaves work for the garbage collector.
	ours := shareOfCore("gopapi", func() {})
	values := make([]papi.Value, len(fourMetrics))
	check(set.Stop(values))
	expectSampled(values[0], workload.Warps)
	check(set.Close())

	sampler := b.openBareTriggered()
	defer sampler.close()
	return []result{ours, shareOfCore("bare", sampler.decode)}
}
