//go:build gpu

package stat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/tool/explain"
	"github.com/gopapi/gopapi/report"
	"github.com/gopapi/gopapi/tests/internal/causes"
	"github.com/gopapi/gopapi/tests/internal/e2e"
)

const dramUse = "dram__throughput.avg.pct_of_peak_sustained_elapsed"

// explained logs what a user would read, and returns the kernels. The command must succeed.
func explained(t *testing.T, command ...string) []report.ExplainedKernel {
	t.Helper()
	return explainedWith(t, "", command...)
}

func explainedWith(t *testing.T, flags string, command ...string) []report.ExplainedKernel {
	t.Helper()
	run := e2e.Explain(t, nil, flags, command...)
	run.Succeeded(t)
	t.Log(e2e.Report(t, run.File))
	assert.Empty(t, run.Runs[0].Partial)
	return run.Explanation.Kernels
}

func TestExplainNamesEachCauseUntilItIsCured(t *testing.T) {
	program := cudaProgram(t, "causes")
	slow, cured := explained(t, program, "slow"), explained(t, program, "cured")
	for _, pair := range causes.Pairs {
		t.Run(pair.Slow, func(t *testing.T) {
			pair.AssertNamed(t, slow)
			pair.AssertCured(t, cured)
			pair.AssertLine(t, slow)
		})
	}
	assert.Equal(t, []string{"dram_roof"}, causes.Rules(causes.Find(t, cured, "streaming")))
}

func TestExplainFindsTheTensorRoof(t *testing.T) {
	const products = "import torch; a = torch.ones(8192, 8192, device='cuda', dtype=torch.bfloat16)\n" +
		"for _ in range(20): a @ a.t()\ntorch.cuda.synchronize()"
	product := explained(t, e2e.Python(t), "-c", products)[0]
	assert.Equal(t, []string{"tensor_roof"}, causes.Rules(product))
	assert.Contains(t, strings.Join(product.Gaps, "\n"), "-lineinfo")
}

func TestExplainCountsAnOnlyLaunchOnRequest(t *testing.T) {
	kernels := explainedWith(t, "--count-first", cudaProgram(t, "causes"), "uncoalesced,conflicting", "1")
	causes.Pairs[0].AssertNamed(t, kernels)
	causes.Pairs[1].AssertNamed(t, kernels)
}

// Only the command is made to look like a rank. A launch that needed a second pass would get no counters.
func TestExplainCountsARankOnePassAtATime(t *testing.T) {
	kernels := explained(t, "env", "OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=2",
		cudaProgram(t, "causes"), "uncoalesced,conflicting")
	for _, pair := range causes.Pairs[:2] {
		pair.AssertNamed(t, kernels)
		assert.Empty(t, causes.Find(t, kernels, pair.Slow).Gaps)
	}
}

func TestExplainFindsTheLinesInAGraph(t *testing.T) {
	kernels := explained(t, cudaProgram(t, "causes"), "uncoalesced,conflicting", "20", "graph")
	for i, symptom := range []string{"memory_waits?", "shared_waits?"} {
		kernel := causes.Find(t, kernels, causes.Pairs[i].Slow)
		assert.Equal(t, []string{symptom}, causes.Rules(kernel))
		assert.Contains(t, strings.Join(kernel.Gaps, "\n"), "it ran in a graph")
		causes.Pairs[i].AssertLine(t, kernels)
	}
}

func TestExplainLetsPartnersMeet(t *testing.T) {
	assert.Equal(t, "the partners met\n", e2e.Explain(t, nil, "", cudaProgram(t, "partners")).Succeeded(t))
}

func TestExplainAgreesWithNsight(t *testing.T) {
	agreementOf(func(figures agreement) { compareExplainWithNsight(t, figures) }).assertMediansWithin(t, 0.05)
}

// Percentages below 5 are left out, as are counts below 1000, and DRAM's rate where its percentage is. No rule rests
// on such a value, and they vary by more.
func compareExplainWithNsight(t *testing.T, figures agreement) {
	t.Helper()
	command := []string{cudaProgram(t, "causes"), "uncoalesced,conflicting,spilling,divergent,promoted,streaming"}
	kernels := explained(t, command...)
	records := e2e.NsightRecords(t, nil, explain.Counters(eventtable.CUDA), append(command, "2")...)
	nameColumn := 0
	for records[0][nameColumn] != "Kernel Name" {
		nameColumn++
	}
	// Of the two launches, the second replaces the first.
	theirs := map[[2]string]float64{}
	for _, record := range records[1:] {
		name, _, _ := strings.Cut(record[nameColumn], "(")
		theirs[[2]string{name, record[len(record)-3]}] = numberIn(t, record[len(record)-1])
	}
	compared := 0
	for key, want := range theirs {
		name, counter := key[0], key[1]
		if counter == "dram__bytes.sum.per_second" && theirs[[2]string{name, dramUse}] < 5 {
			continue
		}
		if want >= 1000 || strings.Contains(counter, ".pct") && want >= 5 {
			got := causes.Find(t, kernels, name).Figures[counter]
			require.True(t, got.Valid(), "%s: %s", key, got.Reason())
			if strings.HasSuffix(counter, ".sum") {
				assert.InEpsilon(t, want, got.Float64(), 0.001, "%s", key)
			} else {
				figures.add(name+" "+counter, want, got.Float64())
			}
			compared++
		}
	}
	assert.Greater(t, compared, 40)
}

func TestExplainOfATransformerProgram(t *testing.T) {
	for _, mode := range []string{"eager", "graph"} {
		command := []string{e2e.Python(t), e2e.Source(t, "tests/testdata/transformer.py"), mode, "20"}
		kernels := explained(t, command...)
		require.GreaterOrEqual(t, len(kernels), 5)
		for _, kernel := range kernels[:5] {
			assert.NotEmpty(t, kernel.Verdicts, kernel.Name)
			assert.True(t, kernel.Figures[dramUse].Valid(), "%s: %s", kernel.Name, kernel.Gaps)
		}
		assert.Equal(t, []string{"tensor_roof"}, causes.Rules(kernels[0]), mode)
	}
}
