//go:build !gpu

package cli

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/base/testenv"
	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

var noGPU = []string{"CUDA_VISIBLE_DEVICES="}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func TestWithNoGPU(t *testing.T) {
	shown := e2e.Gopapi(t, noGPU, "check").Succeeded(t)
	assert.Contains(t, shown, "perf_event CPU: passed")
	assert.Regexp(t, "cuda: skipped\n.*(no NVIDIA driver|no GPU is visible)", shown)
	assert.Equal(t, 2, e2e.Gopapi(t, noGPU, "check", "--require", "cuda").Status)
	e2e.Gopapi(t, noGPU, "check", "--require", "perf_event").Succeeded(t)

	listing := e2e.Gopapi(t, noGPU, "avail", "fault")
	assert.Contains(t, listing.Succeeded(t), "perf::PAGE-FAULTS ")
	assert.Contains(t, listing.Stderr, "cuda is not listed")
	printed := e2e.Execute(t, noGPU, e2e.Program(t, "examples/count")).Succeeded(t)
	assert.Regexp(t, `(?s)no GPU events.*perf::TASK-CLOCK [1-9]`, printed)
	printed = e2e.Gopapi(t, append(noGPU, "PAPI_CUDA_ROOT=/nowhere"), "components").Succeeded(t)
	assert.Contains(t, printed, `PAPI_CUDA_ROOT="/nowhere"`)
}

func TestAWordBeforeTheDashesIsExplained(t *testing.T) {
	result := e2e.Gopapi(t, noGPU, "stat", "-e", "PAGE-FAULTS,", "TASK-CLOCK", "--", "true")
	assert.Equal(t, 127, result.Status)
	assert.Regexp(t, `cannot run "TASK-CLOCK".*\n.*-e A,B with no blanks`, result.Stderr)
}

func TestCountingAGPUThatIsNotThereNamesTheCure(t *testing.T) {
	if !strings.Contains(e2e.Gopapi(t, noGPU, "plan", "gpu:::warps").Stderr, "this machine has no GPU") {
		t.Skip("this machine has a GPU's driver")
	}
	for _, line := range []string{"explain true", "stat --by kernel true", "stat -e dram__bytes_read.sum true"} {
		result := e2e.Gopapi(t, noGPU, strings.Fields(line)...)
		assert.Equal(t, 2, result.Status, line)
		assert.Regexp(t, "no NVIDIA driver.*\nrun this on a machine with the GPU", result.Stderr, line)
		assert.NotContains(t, result.Stderr, "--chip", "these commands have no such flag")
	}
}

func TestBadCommandLines(t *testing.T) {
	variables := e2e.GPUEnvironment(t)
	for line, cause := range map[string]string{
		"avial":                           "avail",
		"check now":                       "check takes only flags",
		"check --require cdua":            "the components are perf_event, cuda",
		"components --format names":       "the formats are text, json, csv",
		"avail --component hip":           "the components are",
		"avail --chip H100":               "it knows SIM100, SIM200",
		"avail --bogus":                   "gopapi avail --help",
		"avail -e x__y z":                 "takes no pattern",
		"avail -e sm__warps_lanched.sum":  "did you mean cuda:::sm__warps_launched:stat=sum:device=0?",
		"plan rapll:::X":                  "powercap:::",
		"plan":                            "at least one event",
		"plan perf::PAGE-FALTS":           "did you mean perf::PAGE-FAULTS",
		"plan cuda:::sm__throughput":      "sm__throughput.pct_of_peak_sustained_elapsed",
		"plan dram__bytes_read.per_secnd": "did you mean cuda:::dram__bytes_read.per_second",
		"plan dram__bytes_read.pct":       "it has avg, max, min, sum",
		"plan \x1b[2Jx__y":                `\x1b[2J`,
	} {
		result := e2e.Gopapi(t, variables, strings.Split(line, " ")...)
		assert.Equal(t, 2, result.Status, line)
		assert.Contains(t, result.Stderr, cause, line)
		assert.NotContains(t, result.Stderr, "\x1b", line)
		assert.Empty(t, result.Stdout, line)
	}
}

func TestPlan(t *testing.T) {
	// The first argument holds two events, and the third repeats one in another spelling.
	events := []string{
		metric.DRAMBytes + ", " + metric.Additions, "task-clock", "dram__bytes_read:stat=sum", metric.Throughput,
	}
	result := e2e.Gopapi(t, e2e.GPUEnvironment(t), append([]string{"plan", "--format", "json"}, events...)...)
	want := strings.NewReplacer(
		"DRAM", `"cuda:::dram__bytes_read:stat=sum:device=0"`,
		"FADD", `"cuda:::smsp__sass_thread_inst_executed_op_fadd_pred_on:stat=sum:device=0"`,
		"BUSY", `"cuda:::sm__throughput.pct_of_peak_sustained_elapsed:stat=avg:device=0"`,
	).Replace(`{
		"events": [DRAM, FADD, "perf::TASK-CLOCK", BUSY],
		"passes": 3, "auto_scope": "context",
		"groups": [[DRAM, "perf::TASK-CLOCK"], [FADD]],
		"multi_pass": {BUSY: 2}
	}`)
	assert.JSONEq(t, want, result.Succeeded(t))
}

func TestEveryCommandHasJSONAndCSV(t *testing.T) {
	for _, command := range []string{
		"check", "components", "avail", "avail -e " + metric.Warps, "plan " + metric.Warps,
	} {
		shownAs := func(format string) string {
			return e2e.Gopapi(t, e2e.GPUEnvironment(t), strings.Fields(command+" --format "+format)...).Succeeded(t)
		}
		assert.NotEmpty(t, decoded[map[string]any](t, shownAs("json")))
		records, err := csv.NewReader(strings.NewReader(shownAs("csv"))).ReadAll()
		require.NoError(t, err)
		assert.Greater(t, len(records), 1)
	}
}

func TestAFullDiskIsAnError(t *testing.T) {
	result := e2e.Execute(t, noGPU, "/bin/sh", "-c", `"$0" avail >/dev/full`, e2e.Program(t, "cmd/gopapi"))
	assert.Equal(t, 2, result.Status)
	assert.Contains(t, result.Stderr, "no space left")
}

func TestPackagePAPIStaysLight(t *testing.T) {
	imported := testenv.Run(t, "go", "list", "-C", testenv.Root(), "-deps", "./papi")
	assert.NotRegexp(t, "cobra|progressbar|go-pretty|go-humanize|gonum.org/v1/plot|testify|net/http", imported)
}
