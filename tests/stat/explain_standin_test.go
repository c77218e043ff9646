//go:build !gpu

package stat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/report"
	"github.com/gopapi/gopapi/tests/internal/causes"
	"github.com/gopapi/gopapi/tests/internal/e2e"
)

// With this the stand-in has the counters of the rule for spills, in two passes, and that rule holds for every kernel.
const spilling = "STANDIN_SPILLS=1"

// explainSteps is like unlessHung. The stand-in's kernels take 2 ns for each block.
func explainSteps(t *testing.T, flags, steps string, variables ...string) e2e.StatRun {
	t.Helper()
	command := append([]string{"timeout", "-s", "KILL", "40", e2e.Unchanged(t)}, strings.Fields(steps)...)
	return e2e.Explain(t, onOwnGPUs(t, variables...), flags, command...)
}

// onOwnGPUs gives two GPUs whose counters no other test claims.
func onOwnGPUs(t *testing.T, variables ...string) []string {
	t.Helper()
	chips := "STANDIN_CHIPS=SIM100" + strings.Repeat(",SIM100", 7)
	return e2e.WithKernels(t, append(variables, spilling, chips, "STANDIN_ONE_KIND=1", "CUDA_VISIBLE_DEVICES=6,7")...)
}

func gapsOf(kernel report.ExplainedKernel) string { return strings.Join(kernel.Gaps, "\n") }

// assertReplayed checks that a kernel has the counts of one launch of so many blocks, from both passes.
func assertReplayed(t *testing.T, kernel report.ExplainedKernel, blocks float64) {
	t.Helper()
	assert.Equal(t, 8*blocks, kernel.Figures["smsp__inst_executed_op_local_ld.sum"].Float64(), "%+v", kernel)
	assert.False(t, kernel.Figures["smsp__inst_executed.sum"].Estimated())
	assert.Contains(t, strings.Join(causes.Rules(kernel), " "), "spills")
}

func TestExplainRanksCountsAndSamples(t *testing.T) {
	run := explainSteps(t, "", "gpu=0 times=30 axpy=50000 done times=20 daxpy=200000 axpy=1 done exit=7")
	assert.Equal(t, 7, run.Status, run.Stderr)
	assert.Empty(t, run.Runs[0].Partial)
	assert.Equal(t, []int{20, 50, 70}, run.Counts(t, "gpu:::kernels", "daxpy", "axpy", ""))
	require.Len(t, run.Explanation.Kernels, 2)
	for i, want := range []struct {
		name          string
		calls, blocks int64
	}{{"daxpy", 20, 200_000}, {"axpy", 30, 50_000}} {
		kernel := run.Explanation.Kernels[i]
		assert.Equal(t, want.name, kernel.Name)
		assert.Equal(t, want.calls, kernel.Calls)
		assert.Equal(t, time.Duration(2*want.calls*want.blocks), kernel.Time, "replay does not change the time")
		assertReplayed(t, kernel, float64(want.blocks))
		assert.NotEmpty(t, kernel.Lines)
	}
}

func TestExplainShowsAgainWhatItHasStored(t *testing.T) {
	const steps = "gpu=0 times=30 axpy=50000 done"
	variables := onOwnGPUs(t)
	shown := e2e.Execute(t, variables, e2e.InstalledGopapi(t),
		append([]string{"explain", "--", e2e.Unchanged(t)}, strings.Fields(steps)...)...)
	assert.Empty(t, shown.Succeeded(t))
	_, verdicts, found := strings.Cut(shown.Stderr, "\naxpy\n")
	require.True(t, found, shown.Stderr)
	assert.Contains(t, verdicts, "kernels.cu:12, in 75% of the samples")
	assert.Contains(t, e2e.Report(t, explainSteps(t, "", steps).File), verdicts)
}

func TestExplainGivesEveryKernelAVerdict(t *testing.T) {
	for _, steps := range []string{
		"axpy=50000 axpy=50000",
		"axpy=50000 axpy=50000 graph=5 axpy=50000 done",
		"graph=1 axpy=1 done threads=4 times=50 axpy=50000 done done axpy=50000",
		"axpy=1 reset gpu=0 times=3 axpy=50000 done",
	} {
		run := explainSteps(t, "", "gpu=0 "+steps)
		run.Succeeded(t)
		assert.Empty(t, run.Runs[0].Partial, steps)
		assertReplayed(t, run.Explanation.Kernels[0], 50_000)
	}
	assertReplayed(t, explainSteps(t, "--count-first", "gpu=0 axpy=50000").Explanation.Kernels[0], 50_000)
	brief := explainSteps(t, "", "gpu=0 times=500 axpy=900 done")
	assert.Equal(t, []string{"short_launches"}, causes.Rules(brief.Explanation.Kernels[0]))
}

func TestExplainSamplesWhatItCannotCount(t *testing.T) {
	for steps, want := range map[string]string{"axpy=50000": "--count-first", "graph=5 axpy=50000 done": "in a graph"} {
		run := explainSteps(t, "", "gpu=0 "+steps)
		run.Succeeded(t)
		assert.Zero(t, run.Explanation.Counted, steps)
		kernel := run.Explanation.Kernels[0]
		assert.Equal(t, []string{"memory_waits?"}, causes.Rules(kernel), steps)
		assert.NotEmpty(t, kernel.Lines, steps)
		assert.Contains(t, gapsOf(kernel), want)
	}
}

func TestExplainTellsSizesApart(t *testing.T) {
	kernels := explainSteps(t, "", "gpu=0 times=20 axpy=50000 axpy=80000 done").Explanation.Kernels
	require.Len(t, kernels, 2)
	assertReplayed(t, kernels[0], 80_000)
	assertReplayed(t, kernels[1], 50_000)
	assert.Contains(t, kernels[0].Size, "80000 x 256 threads")
}

func TestExplainLetsPartnersMeet(t *testing.T) {
	for _, steps := range []string{
		"gpu=0 times=3 meet axpy=50000 meet axpy=50000 done",
		"gpu=0 axpy=50000 meet gpu=1 axpy=50000 meet gpu=0 times=4 axpy=50000 done",
		"gpu=0 graph=1 meet done gpu=1 graph=1 meet done gpu=0 times=4 axpy=50000 done",
	} {
		for _, name := range []string{collective, "STANDIN_PARTNER=meet"} {
			run := explainSteps(t, "", steps, name)
			assert.Zero(t, run.Status, "%s %s: %s", steps, name, run.Stderr)
			assertReplayed(t, run.Explanation.Kernels[0], 50_000)
		}
	}
}

func TestExplainCountsOnEachGPUOfAProcess(t *testing.T) {
	run := explainSteps(t, "", "times=4 gpu=0 axpy=50000 gpu=1 daxpy=80000 done")
	run.Succeeded(t)
	assert.Empty(t, run.Runs[0].Partial)
	assert.Equal(t, []int{4, 4}, run.Counts(t, "gpu:::kernels", "axpy", "daxpy"))
	assertReplayed(t, run.Explanation.Kernels[0], 80_000)
	assertReplayed(t, run.Explanation.Kernels[1], 50_000)
}

func TestExplainSaysWhatItLacks(t *testing.T) {
	const steps = "gpu=0 times=30 axpy=50000 done"
	for _, c := range []struct{ flags, variable, want string }{
		{"--budget 0", spilling, "raise --budget"},
		{"--exclude-kernel ^axpy", spilling, "--exclude-kernel keeps it from being counted"},
		{"", "STANDIN_FAIL=cuptiProfilerInitialize=35", "NVreg_RestrictProfilingToAdminUsers"},
	} {
		run := explainSteps(t, c.flags, steps, c.variable)
		run.Succeeded(t)
		kernel := run.Explanation.Kernels[0]
		assert.Equal(t, 3*time.Millisecond, kernel.Time)
		assert.Contains(t, gapsOf(kernel), c.want)
		assert.NotContains(t, causes.Rules(kernel), "spills")
	}
	idle := explainSteps(t, "", "say=nothing")
	assert.Empty(t, idle.Explanation.Kernels)
	assert.Contains(t, notesOf(idle), "no process of the command has loaded libpapi")
	assert.False(t, idle.Value(t, "", "gpu:::kernel_time").Valid())

	killed := explainSteps(t, "", steps+" sleep=900 die")
	assert.NotEmpty(t, killed.Runs[0].Partial)
	assertReplayed(t, killed.Explanation.Kernels[0], 50_000)
}

func TestExplainUnderMpirun(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "why")
	script := e2e.Unchanged(t) + " gpu=$OMPI_COMM_WORLD_RANK times=30 axpy=50000 done"
	variables := onOwnGPUs(t)
	e2e.Mpirun(t, variables, 2, e2e.InstalledGopapi(t), "explain", "-o", folder, "sh", "-c", script).Succeeded(t)
	assert.Regexp(t, `^2 ranks(?s:.*)in 60 launches of 100 µs(?s:.*)Registers spill`, e2e.Report(t, folder))
}

func TestExplainRefusesBadFlagsBeforeTheCommandRuns(t *testing.T) {
	ran := filepath.Join(t.TempDir(), "ran")
	for flags, want := range map[string]string{
		"--budget -1s":       "--budget -1s",
		"--exclude-kernel (": "--exclude-kernel",
		"--format csv":       "csv",
		"-o " + ran + ".csv": "no place for verdicts",
	} {
		refused := e2e.Gopapi(t, e2e.WithKernels(t), strings.Fields("explain "+flags+" -- touch "+ran)...)
		assert.Equal(t, 2, refused.Status, flags)
		assert.Contains(t, refused.Stderr, want)
	}
	_, err := os.Stat(ran)
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.Contains(t, e2e.Gopapi(t, nil, "explain").Stderr, "explain needs a command")
}
