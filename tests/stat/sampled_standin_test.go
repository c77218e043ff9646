//go:build !gpu

package stat

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/report"
	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

func TestPartnersMeetWhileTheyAreSampled(t *testing.T) {
	for _, c := range []struct{ flags, steps string }{
		{sampledByKernel, partners},
		{sampledByKernel, "gpu=0 meet sleep=400 meet"},
		{sampledByKernel, "gpu=0 graph=1 meet done sleep=400 gpu=1 graph=1 meet done"},
		{sampledByRange, "gpu=0 +a meet - times=3000 +idle - done sleep=400 gpu=1 +a meet -"},
	} {
		run := unlessHung(t, c.flags, c.steps, collective)
		assert.Equal(t, []int{2}, run.Counts(t, "gpu:::kernels", ""), c.steps)
		assert.Equal(t, []int{2}, run.Counts(t, blocks, ""), c.steps)
		assert.Empty(t, run.Runs[0].Partial, c.steps)
	}
}

func TestLaunchesCostNoCallbackWhileTheyAreSampled(t *testing.T) {
	const steps = "gpu=0 callbacks times=100 +a axpy=1 copy=4 graph=1 axpy=1 done - done callbacks"
	callbacks := func(flags string) (count int) {
		var before, after int
		_, err := fmt.Sscan(statOfSteps(t, flags, steps).Succeeded(t), &before, &after)
		require.NoError(t, err)
		return after - before
	}
	// Each call has two. The beginning and the end of a capture are followed, as is the instantiation.
	// Each boundary of a range makes a call.
	assert.Equal(t, 100*2*3, callbacks(sampledByKernel))
	assert.Equal(t, 100*2*5, callbacks(sampledByRange))
}

func TestSamplingFollowsTheProgramToEachGPU(t *testing.T) {
	const steps, two = "gpu=0 axpy=100 gpu=1 axpy=1000 daxpy=10", "STANDIN_CHIPS=SIM100,SIM200"
	both := statOfSteps(t, sampledByKernel, steps, two)
	assert.Equal(t, []int{1110}, both.Counts(t, blocks, ""))
	assert.Equal(t, []int{2}, both.Counts(t, "gpu:::kernels", "axpy"))
	assert.Len(t, both.Source.Devices, 2)
	e2e.AssertRowsAddUp(t, both.Report)

	for _, flags := range []string{"--by kernel", "--by range"} {
		named := statOfSteps(t, flags+" --sampled -e "+metric.On(1, metric.Blocks), steps, two)
		assert.Equal(t, []int{1010}, named.Counts(t, blocks, ""), flags)
		assert.Empty(t, named.Runs[0].Partial, flags)
	}

	renumbered := statOfSteps(t, sampledByKernel, "gpu=0 axpy=7", two, "CUDA_VISIBLE_DEVICES=1")
	assert.Equal(t, []int{7}, renumbered.Counts(t, blocks, ""))
	assert.Equal(t, both.Source.Devices[1].UUID, renumbered.Source.Devices[0].UUID)

	unseen := statOfSteps(t, sampledByKernel, "gpu=0 axpy=1 switch=1 axpy=1 sync", two)
	assert.Contains(t, unseen.Runs[0].Partial, "kernels on device 1 before it allocated memory there")
}

func TestKernelsThatAlwaysRunTogetherShareARow(t *testing.T) {
	const together = "gpu=0 times=150 graph=1 axpy=500 daxpy=500 done sleep=1 done"
	// The second process runs one of them alone, and its counts must still join the first one's.
	program := e2e.Unchanged(t)
	script := fmt.Sprintf("%s %s && %[1]s gpu=0 daxpy=500", program, together)
	run := e2e.Stat(t, e2e.WithKernels(t), "--by kernel --sampled -e "+metric.DRAMBytes, "sh", "-c", script)
	i := slices.IndexFunc(run.Runs[0].Regions, func(r report.Region) bool { return r.Members != nil })
	require.GreaterOrEqual(t, i, 0, e2e.Report(t, run.File))
	joint := run.Runs[0].Regions[i]
	assert.ElementsMatch(t, [][]string{{"axpy"}, {"daxpy"}}, joint.Members)
	assert.EqualValues(t, 301, joint.Calls)
	e2e.AssertEstimates(t, 500*256*(150*8+151*16), run.Value(t, joint.Path[0], "cuda:::dram__bytes_read"))
	assert.Contains(t, run.Value(t, "axpy", "cuda:::dram__bytes_read").Reason(), "joint row")
	assert.Equal(t, []int{150 * 1000, 151 * 1000}, run.Counts(t, "gpu:::kernel_time", "axpy", "daxpy"))
	e2e.AssertRowsAddUp(t, run.Report)
}

func TestSampledCountsAreWideAndMayComeLate(t *testing.T) {
	const flags = "--by kernel --sampled -e " + metric.Given
	for _, given := range []int{1 << 31, 1<<32 + 5, 1 << 53} {
		run := statOfSteps(t, flags, "gpu=0 axpy=1", fmt.Sprint("STANDIN_VALUE=", given), "STANDIN_LATE=50")
		assert.Equal(t, []int{given}, run.Counts(t, "cuda:::sim__given", ""))
		assert.Equal(t, []int{1}, run.Counts(t, "gpu:::kernels", "axpy"))
	}
	for _, marker := range []string{"nan", "inf"} {
		run := statOfSteps(t, flags+","+metric.Blocks, "gpu=0 axpy=1", "STANDIN_VALUE="+marker)
		assert.False(t, run.Value(t, "", "cuda:::sim__given").Valid(), marker)
		assert.False(t, run.Value(t, "axpy", "cuda:::sim__given").Valid(), marker)
		assert.Equal(t, []int{1}, run.Counts(t, blocks, ""))
	}
}

func TestSamplingWorksOnTheTimerToo(t *testing.T) {
	const steps = "gpu=0 times=20 axpy=500 sleep=3 daxpy=300 sleep=3 done"
	run := statOfSteps(t, sampledByKernel, steps, "STANDIN_NO_TRIGGER=1")
	assert.Equal(t, []int{20 * 800}, run.Counts(t, blocks, ""))
	e2e.AssertEstimates(t, 20*500, run.Value(t, "axpy", blocks))
}

func TestFailuresOfSamplingAreNoNumbers(t *testing.T) {
	const steps = "gpu=0 axpy=1 sleep=30"
	program := e2e.Unchanged(t)
	inCommand := func(t *testing.T, variables string) e2e.StatRun {
		t.Helper()
		return e2e.Stat(t, e2e.WithKernels(t), sampledByKernel, "sh", "-c", variables+" "+program+" "+steps)
	}
	for fault, reason := range map[string]string{
		"cuptiPmSamplingEnable=35 STANDIN_NO_TRIGGER=1": "NVreg",
		"cuptiPmSamplingEnable=26 STANDIN_NO_TRIGGER=1": "DCGM",
		"NVPW_GPU_PeriodicSampler_DecodeCounters_V3=1":  "counts lost",
		"overflow=1": "counts lost",
	} {
		t.Run(fault, func(t *testing.T) {
			run := inCommand(t, "STANDIN_FIRST_WORKS=1 STANDIN_FAIL="+fault)
			for _, region := range []string{"", "axpy"} {
				assert.False(t, run.Value(t, region, blocks).Valid())
				assert.Contains(t, run.Value(t, region, blocks).Reason(), reason)
			}
			assert.Equal(t, []int{1}, run.Counts(t, "gpu:::kernels", "axpy"))
			assert.Contains(t, run.Stderr, "is incomplete")
		})
	}
	t.Run("another profiler", func(t *testing.T) {
		assert.Contains(t, inCommand(t, "STANDIN_FAIL=cuptiSubscribe=39").Value(t, "", blocks).Reason(), "another profiler")
	})
	t.Run("malformed records", func(t *testing.T) {
		run := statOfSteps(t, sampledByKernel, "gpu=0 axpy=1 axpy=1", "STANDIN_RECORDS=truncated")
		assert.Equal(t, []int{2}, run.Counts(t, blocks, ""))
		assert.Contains(t, run.Value(t, "axpy", blocks).Reason(), "malformed")
		assert.False(t, run.Value(t, "", "gpu:::kernels").Valid())
		assert.Contains(t, run.Runs[0].Partial, "some launches are missing")
	})
	t.Run("two processes at once", func(t *testing.T) {
		script := fmt.Sprintf("%s gpu=0 axpy=1 sleep=1500 & %[1]s gpu=0 axpy=1 sleep=1500; wait", program)
		run := e2e.Stat(t, e2e.WithKernels(t), sampledByKernel, "sh", "-c", script)
		for _, region := range []string{"", "axpy"} {
			assert.Contains(t, run.Value(t, region, blocks).Reason(), "another process had the counters")
		}
		assert.Equal(t, []int{2}, run.Counts(t, "gpu:::kernels", "axpy"))
	})
	t.Run("another process on the GPU", func(t *testing.T) {
		const note = "samples count the whole device"
		assert.NotContains(t, notesOf(statOfSteps(t, sampledByKernel, steps)), note)
		assert.Contains(t, notesOf(statOfSteps(t, sampledByKernel, steps, "STANDIN_COMPUTE=7")), note)
		// The command is killed, so only what was seen while it ran can tell.
		killed := statOfSteps(t, sampledByKernel, "gpu=0 axpy=1 sleep=1200 die", "STANDIN_COMPUTE=7,8")
		assert.Contains(t, notesOf(killed), note)
	})
}

func TestASampledProgramMayEndInAnyWay(t *testing.T) {
	killed := statOfSteps(t, sampledByKernel, "gpu=0 axpy=5 sync sleep=1500 die")
	assert.NotEmpty(t, killed.Runs[0].Partial)
	assert.Equal(t, []int{5}, killed.Counts(t, blocks, ""))
	assert.Equal(t, []int{1}, killed.Counts(t, "gpu:::kernels", "axpy"))

	forked := unlessHung(t, sampledByRange, "gpu=0 +a axpy=5 fork +b - say=child done axpy=2 - exit=0")
	assert.Equal(t, "child\n", forked.Stdout)
	assert.Equal(t, []int{7}, forked.Counts(t, blocks, ""))

	late := unlessHung(t, sampledByKernel, "late gpu=0 axpy=5")
	assert.Contains(t, late.Runs[0].Partial, "while it was exiting")
}

func TestTheDefaultScopeChangesNeitherWayOfCountingKernels(t *testing.T) {
	const steps = "gpu=0 axpy=3"
	for _, variables := range [][]string{nil, {"GOPAPI_SCOPE=auto"}} {
		for _, scope := range []string{"", ":scope=auto"} {
			sampled := statOfSteps(t, sampledByKernel+scope, steps, variables...)
			assert.Equal(t, []int{3}, sampled.Counts(t, blocks, ""))
			assert.Contains(t, sampled.Names()[2], metric.InDevice)

			exact := statOfSteps(t, "--by kernel -e "+metric.Blocks+scope, steps, variables...)
			assert.Equal(t, []int{3}, exact.Counts(t, blocks, "axpy"))
			assert.Empty(t, exact.Value(t, "axpy", blocks).CountedBy())
		}
	}
}
