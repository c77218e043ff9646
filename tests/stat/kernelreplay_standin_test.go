//go:build !gpu

package stat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

const replayOfWarps = "--replay-kernels -e gpu:::warps"

func statWithCUPTI13(t *testing.T, flags, steps string, variables ...string) e2e.StatRun {
	t.Helper()
	return statOfSteps(t, flags, steps, append([]string{cupti13}, variables...)...)
}

// The stand-in's counter gives a kernel 200 ns and 2 for each warp, and its records give it 2 ns for each block.
func TestKernelReplayShowsTheTimeOfOneRunWithNoCorrection(t *testing.T) {
	const events = replayOfTwoPasses + ",gpu:::gpu_time," + metric.DRAMBytes + ".per_second"
	for api, second := range map[string]string{"profiler": "axpy=100", "range": "graph=1 axpy=100 done"} {
		run := statWithCUPTI13(t, events, "gpu=0 axpy=100 "+second, "STANDIN_PAUSE=17000", "GOPAPI_CUDA_API="+api)
		const nanoseconds = 2 * (200 + 2*800)
		assert.Equal(t, []int{nanoseconds, nanoseconds}, run.Counts(t, "gpu:::kernel_time", "axpy", ""), api)
		assert.Equal(t, []int{nanoseconds}, run.Counts(t, "gpu:::gpu_time", "axpy"), api)
		assert.EqualValues(t, nanoseconds, run.Runs[0].Regions[0].Inclusive.Time, api)
		rate := run.Value(t, "axpy", "cuda:::dram__bytes_read.per_second")
		assert.InEpsilon(t, 2*100*threadsPerBlock*8*1e9/nanoseconds, rate.Float64(), 1e-9, api)
		assert.False(t, rate.Estimated(), api)
	}
}

func TestKernelReplayMakesRoomForALargeGraph(t *testing.T) {
	run := statWithCUPTI13(t, replayOfWarps, "gpu=0 axpy=1 graph=2 times=1500 axpy=1 daxpy=2 done done axpy=1")
	assert.Equal(t, []int{8 * 3002, 16 * 3000}, run.Counts(t, "gpu:::warps", "axpy", "daxpy"))
}

// The stand-in ends the program if such a graph meets a session.
func TestAGraphThatCannotBeReplayedIsOnlyTraced(t *testing.T) {
	const steps = "gpu=0 +a daxpy=1 - graph=2 axpy=1 axpy=7 done +a daxpy=1 -"
	for variable, reason := range map[string]string{
		"GOPAPI_CUDA_API=profiler":       "GOPAPI_CUDA_API asks for an interface",
		"STANDIN_NODES=cluster":          "launched in clusters",
		"STANDIN_NODES=early":            "may start before",
		"STANDIN_NODES=host":             "no kernel, copy, memset or child graph",
		"STANDIN_FAIL=cuGraphGetNodes=1": "does not show its nodes",
		"STANDIN_CUPTI_VERSION=28":       "CUPTI 13.0 or later",
	} {
		variables := []string{variable, "STANDIN_NO_GRAPH_IN_SESSION=1", "STANDIN_ONE_KIND=1"}
		run := statWithCUPTI13(t, replayOfWarps+",launch__block_size", steps, variables...)
		run.Succeeded(t)
		assert.Equal(t, []int{4, 2}, run.Counts(t, "gpu:::kernels", "axpy", "daxpy"), variable)
		assert.Equal(t, []int{threadsPerBlock}, run.Counts(t, "cuda:::launch__block_size", "axpy"), variable)
		assert.True(t, run.Value(t, "daxpy", "gpu:::warps").Valid(), variable)
		assert.False(t, run.Value(t, "axpy", "gpu:::kernel_time").Valid(), variable)
		for _, row := range []string{"axpy", ""} {
			assert.Regexp(t, "not replayed: .*"+reason+".*--sampled", run.Value(t, row, "gpu:::warps").Reason())
		}
		for _, flags := range []string{"--kernel daxpy", "--in-range a", "--launch-count 1"} {
			statWithCUPTI13(t, replayOfWarps+" "+flags, steps, variables...).Succeeded(t)
		}
	}
	large := statWithCUPTI13(t, replayOfWarps, "gpu=0 graph=1 times=8193 axpy=1 done done")
	assert.Equal(t, []int{8193}, large.Counts(t, "gpu:::kernels", "axpy"))
	assert.Contains(t, large.Value(t, "axpy", "gpu:::warps").Reason(), "8193 nodes, and the limit is 8192")
}

func TestKernelReplayPairsRangesOnlyWhereThatIsCertain(t *testing.T) {
	for _, steps := range []string{"gpu=0 axpy=3 daxpy=5", "gpu=0 graph=1 axpy=3 daxpy=5 done"} {
		for _, variable := range []string{"STANDIN_REPLAY=quiet", "STANDIN_REPLAY=memset"} {
			run := statWithCUPTI13(t, replayOfTwoPasses, steps, variable)
			assert.Equal(t, []int{24, 40}, run.Counts(t, "gpu:::warps", "axpy", "daxpy"), variable)
			assert.Equal(t, []int{1, 1, 2}, run.Counts(t, "gpu:::kernels", "axpy", "daxpy", ""), variable)
		}
	}
	for variable, steps := range map[string]string{
		"STANDIN_REPLAY=twin": "gpu=0 axpy=3 daxpy=5", "STANDIN_REPLAY=swapped": "gpu=0 graph=1 axpy=3 daxpy=5 done",
	} {
		run := statWithCUPTI13(t, replayOfWarps, steps, variable)
		for _, row := range []string{"axpy", "daxpy", ""} {
			assert.Contains(t, run.Value(t, row, "gpu:::warps").Reason(), "do not show which belongs", variable)
			assert.False(t, run.Value(t, row, "gpu:::kernel_time").Valid(), variable)
		}
	}
}

func TestAGraphWithNoRecordsIsNoNumber(t *testing.T) {
	run := statWithCUPTI13(t, replayOfWarps, "gpu=0 graph=1 axpy=3 done", "STANDIN_SILENT=1")
	assert.Contains(t, run.Value(t, "(graphs)", "gpu:::kernels").Reason(), "cannot be named")
	assert.False(t, run.Value(t, "", "gpu:::kernels").Valid())
}

// A launch of meet that is replayed hangs the program.
func TestKernelReplayLeavesOtherLaunchesAlone(t *testing.T) {
	const steps = "gpu=0 axpy=1 meet meet graph=1 meet done graph=1 meet done graph=2 axpy=2 daxpy=1 done"
	for _, filter := range []string{"--kernel ^axpy", "--exclude-kernel meet|daxpy"} {
		run := unlessHung(t, replayOfWarps+" "+filter, steps, cupti13)
		assert.Equal(t, map[string]int64{"axpy": 3}, callsOf(run), filter)
		assert.Equal(t, []int{40}, run.Counts(t, "gpu:::warps", ""), filter)
	}
	run := unlessHung(t, replayOfWarps, steps, collective, cupti13)
	assert.Equal(t, map[string]int64{"axpy": 3, "daxpy": 2}, callsOf(run))
	assert.Contains(t, notesOf(run), "cannot be replayed alone")

	run = unlessHung(t, replayOfWarps+" --exclude-kernel [(]graphs[)]", "gpu=0 axpy=1 graph=2 axpy=1 meet done", cupti13)
	assert.Equal(t, map[string]int64{"axpy": 1}, callsOf(run))
}

func TestKernelReplayNamesAKernelThatHangs(t *testing.T) {
	run := interruptedAtAWait(t, e2e.WithKernels(t), replayOfWarps, e2e.Unchanged(t), "gpu=0", "meet", "meet")
	assert.Regexp(t, "for the kernel meet on device 0.*once for each pass.*--exclude-kernel", run.Stderr)
}

func TestKernelReplayFollowsContextsGPUsAndThreads(t *testing.T) {
	run := unlessHung(t, replayOfTwoPasses+" --repeat 2",
		"gpu=0 axpy=1 own gpu=1 threads=4 times=50 axpy=2 done done reset gpu=0 axpy=4 release gpu=1 graph=1 daxpy=1 done",
		cupti13)
	assert.Equal(t, map[string]int64{"axpy": 202, "daxpy": 1}, callsOf(run))
	assert.Equal(t, []int{8 * 405, 8}, run.Counts(t, "gpu:::warps", "axpy", "daxpy"))
	require.Len(t, run.Runs, 2)
	assert.Equal(t, run.Runs[0].Regions, run.Runs[1].Regions)
	assert.Empty(t, run.Runs[1].Partial)

	killed := statWithCUPTI13(t, replayOfWarps, "gpu=0 axpy=3 sleep=1200 die")
	assert.Equal(t, []int{24}, killed.Counts(t, "gpu:::warps", "axpy"))
	assert.NotEmpty(t, killed.Runs[0].Partial)
}

// The stand-in aborts at a copy that a replay could undo.
func TestOtherThreadsDoNotCopyDuringAKernelReplay(t *testing.T) {
	run := unlessHung(t, replayOfWarps, "gpu=0 threads=4 times=200 axpy=1 times=20 copy=8 done done done", cupti13)
	assert.Equal(t, []int{8 * 800}, run.Counts(t, "gpu:::warps", "axpy"))
}

func TestNoKernelIsReplayedDuringACapture(t *testing.T) {
	const aside = "(during graph capture)"
	run := statWithCUPTI13(t, replayOfWarps, "gpu=0 graph=1 axpy=1 aside=2 done")
	assert.Equal(t, map[string]int64{"axpy": 1, aside: 1}, callsOf(run))
	assert.Equal(t, []int{8}, run.Counts(t, "gpu:::warps", "axpy"))
	assert.Contains(t, run.Value(t, aside, "gpu:::warps").Reason(), "being captured")
}

func TestAFailureOfKernelReplayIsNoNumber(t *testing.T) {
	const steps = "gpu=0 times=5 axpy=1 done"
	for fault, reason := range map[string]string{
		"cuptiProfilerBeginSession=26":      "DCGM",
		"cuptiProfilerBeginSession=35":      "NVreg_RestrictProfilingToAdminUsers",
		"cuptiProfilerEnableProfiling=999":  "cuptiProfilerEnableProfiling",
		"cuptiProfilerDisableProfiling=999": "cuptiProfilerDisableProfiling",
		"cuptiRangeProfilerEnable=35":       "NVreg_RestrictProfilingToAdminUsers",
		"cuptiRangeProfilerStart=26":        "DCGM",
		"cuptiRangeProfilerDecodeData=999":  "cuptiRangeProfilerDecodeData",
	} {
		api := "profiler"
		if strings.HasPrefix(fault, "cuptiRange") {
			api = ""
		}
		run := statWithCUPTI13(t, replayOfWarps, steps, "STANDIN_FAIL="+fault, "GOPAPI_CUDA_API="+api)
		run.Succeeded(t)
		assert.Equal(t, map[string]int64{"axpy": 5}, callsOf(run), fault)
		for _, row := range []string{"axpy", ""} {
			assert.Contains(t, run.Value(t, row, "gpu:::warps").Reason(), reason, fault)
		}
	}
	underMPS := statWithCUPTI13(t, "--replay-kernels -e gpu:::kernels", steps, "STANDIN_MPS=1")
	assert.Equal(t, []int{5}, underMPS.Counts(t, "gpu:::kernels", "axpy"))
	assert.Regexp(t, "no kernel was replayed on device 0.*MPS", notesOf(underMPS))
}

// A launch of meet that is replayed hangs the program.
func TestAWindowChoosesTheLaunchesForKernelReplay(t *testing.T) {
	const steps = "gpu=0 meet meet +a graph=3 axpy=1 daxpy=2 done - meet meet +a axpy=4 - meet meet"
	run := unlessHung(t, replayOfWarps+" --in-range a --launch-skip 1 --launch-count 3", steps, cupti13)
	assert.Equal(t, map[string]int64{"axpy": 3, "daxpy": 2}, callsOf(run))
	assert.Equal(t, []int{8 * 6, 8 * 4}, run.Counts(t, "gpu:::warps", "axpy", "daxpy"))
}
