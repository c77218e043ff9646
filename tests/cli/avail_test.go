//go:build !gpu

package cli

import (
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/base/testenv"
	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

func TestAvailSelects(t *testing.T) {
	const hitRate = "cuda:::l1tex__t_sector_hit_rate"
	for _, c := range []struct{ arguments, want string }{
		{"DRAM --component cuda", "cuda:::dram__bytes_read                       a simulated counter\n"},
		{
			"dram__bytes_read.sum.per_second",
			"cuda:::dram__bytes_read.per_second            a simulated counter (per second)\n",
		},
		{"simulated ratio L1TEX --passes", hitRate + "               [1 pass] a simulated ratio\n"},
		{"-i dram -x . --format names --noqual", "cuda:::dram__bytes_read\n"},
		{"-i DRAM --component cuda --format names", ""},
		{"-i sm__throughput -c --format names", ""},
		{"-i ctc__ --format names", ""},
		{
			"hit_rate --format names --chip sim200",
			hitRate + ":stat=max_rate:device=0\n" + hitRate + ":stat=pct:device=0\n" + hitRate + ":stat=ratio:device=0\n",
		},
	} {
		assert.Equal(t, c.want, avail(t, "--source counter "+c.arguments), c.arguments)
	}
	assert.Equal(t, 19, strings.Count(avail(t, "dram__ --all"), "\n"))
}

func TestAvailDescribesOneEvent(t *testing.T) {
	assert.Equal(t, "cuda:::dram__bytes_read:stat=sum:device=0\n", avail(t, "-e dram__bytes_read.sum --format names"))
	assert.Regexp(t, `(?s)passes +2\n.*:stat= +avg, max, min, sum\n`+
		`.*other forms +cuda:::sm__throughput.pct_of_peak_sustained_active`, avail(t, "-e "+metric.Throughput))
}

func TestAvailSaysThatOneEventIgnoresTheComponent(t *testing.T) {
	describe := []string{"avail", "-e", "perf::PAGE-FAULTS"}
	plain := e2e.Gopapi(t, noGPU, describe...)
	assert.Empty(t, plain.Stderr)

	withComponent := e2e.Gopapi(t, noGPU, append(describe, "--component", "cuda")...)
	assert.Equal(t, plain.Succeeded(t), withComponent.Succeeded(t))
	assert.Contains(t, withComponent.Stderr, "-e ignores --component")
}

// avail returns what `gopapi avail` prints on the stand-ins. The arguments are separated by spaces.
func avail(t *testing.T, arguments string) string {
	t.Helper()
	return e2e.Gopapi(t, e2e.GPUEnvironment(t), strings.Fields("avail "+arguments)...).Succeeded(t)
}

func TestAvailKeepsTextAsText(t *testing.T) {
	list := func(format string) string { return avail(t, "-i sim__given -x . --format "+format) }
	events := decoded[map[string][]map[string]any](t, list("json"))["events"]
	require.Len(t, events, 1)
	assert.Equal(t, "=1+1, \"quoted\" \x1b[31m", events[0]["description"])
	records, err := csv.NewReader(strings.NewReader(list("csv"))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, `'=1+1, "quoted" \x1b[31m`, records[1][slices.Index(records[0], "description")])
	assert.NotContains(t, list("text")+list("papi"), "\x1b")
	shown := e2e.Gopapi(t, noGPU, "avail", "zzz", "--format=json").Succeeded(t)
	assert.Empty(t, decoded[map[string][]any](t, shown)["events"])
}

func TestAvailInPAPIsBoxes(t *testing.T) {
	shown := avail(t, "-c -i sm__throughput.pct_of_peak_sustained_active --format papi")
	_, boxes, _ := strings.Cut(shown, "\n\n")
	assert.Equal(t, `===============================================================================
 Native Events in Component: cuda
===============================================================================
| cuda:::sm__throughput.pct_of_peak_sustained_active                       <NA>|
|            a simulated throughput (in percent of the peak over the active cyc|
|            les). Units=(). Numpass=2 (multiple passes not supported).        |
|     :stat=avg                                                                |
|            Mandatory stat qualifier [avg, max, min, sum]                     |
|     :device=0                                                                |
|            Mandatory device qualifier [0]                                    |
--------------------------------------------------------------------------------

Total events reported: 1
`, boxes)
	printed := e2e.Gopapi(t, noGPU, "avail", "-e", "PAGE-FAULTS", "--format=papi").Succeeded(t)
	assert.Contains(t, printed, "\nEvent name:     perf::PAGE-FAULTS\n")
}

func TestPlanSaysWhatAutoScopeSaves(t *testing.T) {
	variables := []string{"PAPI_CUDA_ROOT=" + testenv.CUDA(t, "13.2")}
	plan := func(args ...string) e2e.Outcome {
		return e2e.Gopapi(t, variables, append([]string{"plan", "--chip", "GH100"}, args...)...)
	}
	shown := plan(metric.Warps, metric.DRAMBytes)
	manual, err := os.ReadFile(e2e.Source(t, "docs/counting.md"))
	require.NoError(t, err)
	assert.Contains(t, string(manual), metric.DRAMBytes+"\n"+shown.Succeeded(t)+shown.Stderr+"```")

	// These four fit the sampler only through the twin of the first.
	four := plan(append(metric.FourInContext, "--format", "json")...)
	assert.Contains(t, four.Succeeded(t), `"auto_scope": "sampler"`)
	assert.Empty(t, plan(metric.Warps+metric.Auto).Stderr)
	assert.Empty(t, plan(metric.Additions).Stderr)
	assert.Contains(t, plan(metric.Additions+metric.Auto).Stderr, "counts them in context scope")
	assert.NotContains(t, plan(metric.Blocks+metric.InDevice, "--format", "json").Succeeded(t), "auto_scope")
}

func TestAvailAndPlanKnowDeviceScope(t *testing.T) {
	variables := []string{"PAPI_CUDA_ROOT=" + testenv.CUDA(t, "13.2")}
	run := func(args ...string) e2e.Outcome { return e2e.Gopapi(t, variables, append(args, "--chip", "GH100")...) }
	names := run("avail", "--scope", "Device", "--format", "names").Succeeded(t)
	assert.Contains(t, names, "cuda:::dram__bytes_read:stat=sum:device=0:scope=device\n")
	assert.NotContains(t, names, "sass")
	assert.Equal(t, strings.Count(names, "\n"), strings.Count(names, ":scope=device\n"))
	assert.Regexp(t, `:scope= +context, device, auto`, run("avail", "-e", metric.DRAMBytes).Succeeded(t))
	assert.Contains(t, run("avail", "--scope", "auto", "--format", "names", "dram__bytes_read").Succeeded(t),
		"cuda:::dram__bytes_read:stat=sum:device=0:scope=auto\n")
	assert.Equal(t, 2, run("avail", "--scope", "galaxy").Status)

	four := strings.Join(metric.FourInDevice, ",")
	assert.Contains(t, run("plan", four).Succeeded(t), "4 events in 1 pass")
	assert.Contains(t, run("plan", metric.Warps+metric.InDevice, four).Succeeded(t), "5 events in 2 passes")
	assert.Contains(t, run("plan", metric.Warps, metric.Blocks+metric.InDevice).Succeeded(t), "2 events in 2 passes")
	assert.Contains(t, run("plan", metric.Additions+metric.InDevice).Stderr, "cannot be counted in device scope")

	listed := strings.Fields(run("avail", "--format", "names", "--source", "counter").Succeeded(t))
	onlySampled := strings.TrimSuffix(listed[len(listed)-1], metric.InDevice)
	assert.Contains(t, run("plan", onlySampled).Stderr, "add :scope=device")
	run("plan", onlySampled+metric.InDevice).Succeeded(t)
}

func TestAvailEscapesControlCharactersInJSON(t *testing.T) {
	formulas := e2e.FormulaFile(t, `version: 1
events:
  mine:
    description: "a\x9bb\x7f"
    formula: perf::PAGE-FAULTS
`)
	listed := e2e.Gopapi(t, []string{formulas}, "avail", "--format", "json", "perf::mine").Succeeded(t)
	assert.Contains(t, listed, `"description":"a\u009bb\u007f"`)
}
