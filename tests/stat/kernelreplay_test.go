package stat

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

const (
	// Operations and warps do not fit one pass.
	replayOfTwoPasses = "--replay-kernels -e gpu:::warps," + metric.Flops32
	threadsPerBlock   = 256
)

func callsOf(run e2e.StatRun) map[string]int64 {
	calls := map[string]int64{}
	for _, region := range run.Runs[0].Regions {
		calls[region.Path[0]] = region.Calls
	}
	return calls
}

// cupti13 makes the stand-in a release that replays graphs.
const cupti13 = "STANDIN_CUPTI_VERSION=130001"

func TestKernelReplayCountsAllPassesInOneRun(t *testing.T) {
	run := statOfSteps(t, replayOfTwoPasses+",launch__block_size", "say=ran gpu=0 axpy=100 copy=64 daxpy=30 axpy=5")
	assert.Equal(t, "ran\n", run.Succeeded(t))
	assert.Empty(t, run.Runs[0].Partial)
	assert.Equal(t, map[string]int64{"axpy": 2, "daxpy": 1}, callsOf(run))
	assert.Equal(t, []int{2, 1, 3}, run.Counts(t, "gpu:::kernels", "axpy", "daxpy", ""))
	assert.Equal(t, []int{8 * 105, 8 * 30, 8 * 135}, run.Counts(t, "gpu:::warps", "axpy", "daxpy", ""))
	assert.Equal(t, []int{2 * threadsPerBlock * 105, 0}, run.Counts(t, metric.Flops32, "axpy", "daxpy"))
	assert.Equal(t, []int{threadsPerBlock}, run.Counts(t, "cuda:::launch__block_size", "axpy"))
	assert.Regexp(t, "each kernel ran [2-9] times", notesOf(run))
}

func TestKernelReplayCountsEachKernelOfAGraph(t *testing.T) {
	run := statOfSteps(t, replayOfTwoPasses+",launch__block_size", "gpu=0 graph=3 axpy=10 daxpy=10 axpy=7 done", cupti13)
	run.Succeeded(t)
	assert.Equal(t, map[string]int64{"axpy": 6, "daxpy": 3}, callsOf(run))
	assert.Equal(t, []int{6, 3, 9}, run.Counts(t, "gpu:::kernels", "axpy", "daxpy", ""))
	assert.Equal(t, []int{3 * 8 * 17, 3 * 8 * 10}, run.Counts(t, "gpu:::warps", "axpy", "daxpy"))
	assert.Equal(t, []int{threadsPerBlock}, run.Counts(t, "cuda:::launch__block_size", "axpy"))
	assert.Positive(t, run.Counts(t, "gpu:::kernel_time", "daxpy")[0])
	assert.Equal(t, []int{3 * 17 * threadsPerBlock * 2}, run.Counts(t, metric.Flops32, "axpy"))
}

func TestWhatCannotBeReplayedIsRefusedBeforeTheCommandRuns(t *testing.T) {
	for flags, message := range map[string]string{
		"--by range":                            "goes with --by kernel",
		"--sampled":                             "--sampled or a timeline makes none",
		"--replay":                              "--replay one in each",
		"--collectives":                         "without its partners",
		"-e cuda:::copies":                      "cuda:::copies.* cannot be counted while kernels are replayed",
		"-e " + metric.Blocks + metric.InDevice: "leave out :scope=device",
	} {
		arguments := slices.Concat([]string{"stat", "--replay-kernels"}, strings.Fields(flags+" -- echo ran"))
		refused := e2e.Execute(t, e2e.GPUEnvironment(t), e2e.InstalledGopapi(t), arguments...)
		require.Equal(t, 2, refused.Status, flags)
		assert.Empty(t, refused.Stdout, flags)
		assert.Regexp(t, message, refused.Stderr, flags)
	}
}
