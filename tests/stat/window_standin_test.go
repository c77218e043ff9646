//go:build !gpu

package stat

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

func TestAWindowThatNeverOpensSaysWhy(t *testing.T) {
	for flags, cause := range map[string]string{
		"--from-start=false":                        "did not call cudaProfilerStart",
		"--from-start=false --sampled":              "did not call cudaProfilerStart",
		"--in-range stop":                           `had no range "stop"`,
		"--in-range step --launch-skip 2":           `the launches in the range "step" ended at number 2`,
		"--in-range empty":                          `there were no launches in the range "empty"`,
		"--launch-count 1 --exclude-kernel ^d?axpy": "there were no launches of the chosen kernels",
	} {
		run := statOfSteps(t, flags+" -e "+metric.Blocks, "gpu=0 axpy=1 +step axpy=1 daxpy=1 - +empty -")
		assert.Empty(t, run.Runs[0].Regions, flags)
		for _, total := range run.Runs[0].Total.Values {
			assert.Contains(t, total.Reason(), cause, flags)
		}
		assert.Contains(t, notesOf(run), "the window never opened", flags)
	}
}

func TestNoCallbacksWhereNoLaunchCanCount(t *testing.T) {
	// The pause lets the recordings close.
	const free = " sleep=1500 axpy=1 callbacks times=100 axpy=1 copy=1 done callbacks "
	for flags, steps := range map[string]string{
		"--launch-count 1":   "gpu=0 axpy=5" + free,
		"--in-range a":       "gpu=0" + free + "+a axpy=5 -",
		"--from-start=false": "gpu=0" + free + "start axpy=5 stop" + free,
	} {
		run := statOfSteps(t, flags+" -e "+metric.Blocks, steps)
		assert.Equal(t, []int{5}, run.Counts(t, blocks, ""), flags)
		made := strings.Fields(run.Succeeded(t))
		require.NotEmpty(t, made)
		for i := 0; i < len(made); i += 2 {
			assert.Equal(t, made[i], made[i+1], flags)
		}
	}
}

// A thread gets a stack for signals when it first enters Go.
func TestSkippedLaunchesDoNotEnterGo(t *testing.T) {
	const steps = "+a gpu=0 axpy=1 threads=1 times=1000 axpy=1 done sigstack done"
	for flags, entersGo := range map[string]string{
		"--launch-skip 5000":              "0",
		"--launch-count 1 --kernel daxpy": "0",
		"--launch-skip 5000 --in-range a": "0",
		"--launch-skip 1100":              "1", // The last kernels before a window are loaded.
	} {
		run := statOfSteps(t, flags+" -e "+metric.Blocks, steps)
		assert.Equal(t, entersGo, strings.TrimSpace(run.Succeeded(t)), flags)
	}
	run := statOfSteps(t, "--launch-skip 5000 -e "+metric.Blocks, steps)
	assert.Contains(t, notesOf(run), "ended at number 1001")
}

func TestSkippingInsideRangesOfManyThreads(t *testing.T) {
	// The skipper has room for the ids of 256 threads. The pause has all threads inside at once.
	for _, threads := range []int{3, 300} {
		steps := fmt.Sprintf("gpu=0 threads=%d +a sleep=1000 times=10 axpy=1 done sleep=500 - axpy=1 done", threads)
		run := statOfSteps(t, "--launch-skip 5000 --in-range a -e "+metric.Blocks, steps)
		assert.Contains(t, notesOf(run), fmt.Sprintf("ended at number %d", 10*threads))
	}
}

// The second daxpy is skipped, but reaches the GPU only after the launch of axpy has begun.
func TestASkippedLaunchUnderWayStaysOutOfTheWindow(t *testing.T) {
	run := statOfSteps(t, "--launch-count 1 --kernel ^axpy -e "+metric.Blocks,
		"gpu=0 daxpy=1 beside daxpy=2 done sleep=100 axpy=4", "STANDIN_LAUNCH_MS=1000")
	assert.Empty(t, run.Runs[0].Partial)
	assert.Equal(t, []int{4}, run.Counts(t, blocks, ""))
}

// The kernels meet hang if the first is waited for, or if they are serialised.
func TestKernelsOutsideTheWindowOverlap(t *testing.T) {
	for flags, steps := range map[string]string{
		"--launch-skip 2":    "gpu=0 meet meet axpy=5",
		"--launch-count 1":   "gpu=0 axpy=5 meet meet",
		"--in-range a":       "gpu=0 +a axpy=2 - meet meet +a axpy=3 - meet meet",
		"--from-start=false": "gpu=0 start axpy=2 stop meet meet start axpy=3",
	} {
		run := unlessHung(t, flags+" -e "+metric.Blocks, steps)
		assert.Equal(t, []int{5}, run.Counts(t, blocks, ""), flags)
		assert.Empty(t, run.Runs[0].Partial, flags)
	}
	// Closing the window waits for the kernel that it has counted, and so must not hold up the partner.
	run := unlessHung(t, "--launch-count 1 -e gpu:::kernels", "gpu=0 meet sleep=100 gpu=1 meet")
	assert.Equal(t, []int{1}, run.Counts(t, "gpu:::kernels", ""))
}

func TestOtherProcessesGetTheCountersOutsideTheWindow(t *testing.T) {
	program := e2e.Unchanged(t)
	script := program + " gpu=0 axpy=1 sleep=1500 say=closed sleep=1500 axpy=2 | (read line; " + program + " gpu=0 axpy=4)"
	run := e2e.Stat(t, e2e.WithKernels(t), "--launch-count 1 -e "+metric.Blocks, "sh", "-c", script)
	assert.Equal(t, []int{1 + 4}, run.Counts(t, blocks, ""))
}

func TestAWindowSpansGPUsAndPasses(t *testing.T) {
	const events = "gpu:::warps,gpu:::flops_fp32,gpu:::dram_bytes_read"
	run := statOfSteps(t, "--launch-skip 1 --launch-count 2 --replay -e "+events,
		"gpu=0 axpy=1 axpy=2 gpu=1 axpy=4 axpy=8", e2e.TwoGPUs)
	assert.Equal(t, []int{8 * (2 + 4)}, run.Counts(t, "gpu:::warps", "axpy"))
	assert.Equal(t, []int{2 * 256 * (2 + 4)}, run.Counts(t, "gpu:::flops_fp32", "axpy"))
}

func TestAStartedRangeOrADomainIsAWindow(t *testing.T) {
	for name, want := range map[string]int{"started": 1 + 2, "solver: größe€😀": 1} {
		variables := e2e.WithKernels(t)
		outcome := e2e.Execute(t, variables, e2e.InstalledGopapi(t), "stat", "--in-range", name, "--format", "csv",
			"-e", metric.Blocks, "--", e2e.Unchanged(t), "gpu=0", "axpy=4", "domain", "axpy=8")
		assert.Regexp(t, `axpy.*sm__ctas_launched[^,]*,(.*,)?`+strconv.Itoa(want)+`,`, outcome.Stderr, name)
	}
}

func TestSizesOfOneKernelAreBounded(t *testing.T) {
	steps := "gpu=0"
	for size := range 70 {
		steps += " axpy=" + strconv.Itoa(size+1)
	}
	run := statOfSteps(t, "--by-size -e gpu:::kernels", steps+" axpy=1")
	assert.Len(t, run.Runs[0].Regions, 65)
	assert.Equal(t, []int{2, 6}, run.Counts(t, "gpu:::kernels", "axpy [1x1x1, 256x1x1]", "axpy [other sizes]"))
}

func TestFlagsThatDoNotGoWithAWindow(t *testing.T) {
	for flags, cause := range map[string]string{
		"--launch-skip -1":              "0 or more",
		"--launch-count 0":              "1 or more",
		"--in-range=":                   "takes the name",
		"--by range --launch-skip 1":    "go with --by kernel",
		"--by range --from-start=false": "go with --by kernel",
		"--by line --launch-count 1":    "go with --by kernel",
		"--by range --by-size":          "goes with --by kernel",
		"--sampled --in-range a":        "use --from-start=false",
		"--sampled --launch-count 1":    "use --from-start=false",
	} {
		outcome := e2e.Gopapi(t, nil, strings.Fields("stat "+flags+" -- true")...)
		assert.Equal(t, 2, outcome.Status, flags)
		assert.Contains(t, outcome.Stderr, cause, flags)
	}
}

func TestOccupancyAndItsLimit(t *testing.T) {
	const steps = "gpu=0 axpy=16 daxpy=30 daxpy=6"
	run := statOfSteps(t, "--by kernel -g launch", steps)
	for event, want := range map[string][]int{
		"launch__registers_per_thread":        {16, 70},
		"launch__shared_mem_per_block_static": {0, 4000},
		"launch__occupancy_limit_warps":       {8, 8},
		"launch__occupancy_limit_registers":   {16, 3},
		"launch__occupancy_limit_shared_mem":  {32, 8},
	} {
		assert.Equal(t, want, run.Counts(t, "cuda:::"+event, "axpy", "daxpy"), event)
	}
	assert.InDelta(t, 37.5, run.Value(t, "daxpy", "cuda:::sm__maximum_warps_per_active_cycle_pct").Float64(), 0)
	assert.InDelta(t, 0.5, run.Value(t, "axpy", "cuda:::launch__waves_per_multiprocessor").Float64(), 0)
	assert.Contains(t, e2e.Report(t, run.File), "(varies)")
	e2e.Gopapi(t, nil, "diff", run.File, run.File).Succeeded(t)
}

func TestLocalMemoryIsRefusedOnNVIDIA(t *testing.T) {
	refused := e2e.Execute(t, e2e.GPUEnvironment(t), e2e.InstalledGopapi(t),
		"stat", "-e", "cuda:::launch__local_mem_per_thread", "--", "true")
	assert.Equal(t, 2, refused.Status)
	assert.Contains(t, refused.Stderr, "gpu:::local_memory_instructions")
}

func TestKernelsAreReplayedOnlyInTheWindow(t *testing.T) {
	const events = "launch__grid_size," + metric.Blocks
	run := statOfSteps(t, "--replay-kernels --by-size --launch-skip 1 --launch-count 2 -e "+events,
		"gpu=0 axpy=1 axpy=2 graph=2 axpy=4 daxpy=8 done axpy=16", cupti13)
	assert.Len(t, run.Runs[0].Regions, 3)
	assert.Equal(t, []int{2 + 4 + 8}, run.Counts(t, blocks, ""))
	assert.Equal(t, []int{2, 8},
		run.Counts(t, "cuda:::launch__grid_size", "axpy [2x1x1, 256x1x1]", "daxpy [1x8x1, 128x1x2]"))
}
