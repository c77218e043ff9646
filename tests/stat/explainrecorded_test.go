//go:build !gpu

package stat

import (
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/tool/explain"
	"github.com/gopapi/gopapi/report"
	"github.com/gopapi/gopapi/tests/internal/causes"
)

// The files here were recorded on an H100, from tests/testdata/causes.cu: by `explain`, and by Nsight Compute.
// In slow.json, four kernels were counted at their first launch and so have no samples, and brief is not explained.
// graph.json is edited to have no counters, since explain gives a graph none.
const recorded = "testdata/explain-h100/"

// judgedAgain ignores the stored verdicts. The present rules judge the stored counters and samples.
func judgedAgain(t *testing.T, file string) (kernels []report.ExplainedKernel) {
	t.Helper()
	stored, err := report.ReadFile(recorded + file)
	require.NoError(t, err)
	for _, kernel := range stored.Explanation.Kernels {
		evidence := explain.Evidence{Vendor: eventtable.CUDA, Measured: kernel.Figures}
		for _, samples := range stored.Runs[0].PCSamples.Kernels {
			if samples.Name == kernel.Name {
				evidence.Samples = samples
			}
		}
		judged := explain.Judge(evidence)
		judged.Name = kernel.Name
		kernels = append(kernels, judged)
	}
	return kernels
}

func TestTheRulesOnRecordingsOfExplain(t *testing.T) {
	slow, cured := judgedAgain(t, "slow.json"), judgedAgain(t, "cured.json")
	for _, pair := range causes.Pairs {
		if pair.Slow != "brief" {
			pair.AssertNamed(t, slow)
		}
		if slices.Contains([]string{"contended", "promoted"}, pair.Slow) {
			pair.AssertLine(t, slow)
		}
		pair.AssertCured(t, cured)
	}
	assert.Equal(t, []string{"dram_roof"}, causes.Rules(causes.Find(t, cured, "streaming")))
}

func TestTheRulesOnRecordedSamplesOfAGraph(t *testing.T) {
	kernels := judgedAgain(t, "graph.json")
	for i, symptom := range []string{"memory_waits?", "shared_waits?"} {
		assert.Equal(t, []string{symptom}, causes.Rules(causes.Find(t, kernels, causes.Pairs[i].Slow)))
		causes.Pairs[i].AssertLine(t, kernels)
	}
}

// Nsight Compute counted one launch of each kernel. The rules are told of 100.
func TestTheRulesOnRecordingsOfNsight(t *testing.T) {
	data, err := os.ReadFile(recorded + "ncu.csv")
	require.NoError(t, err)
	records, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	require.NoError(t, err)
	measured := map[string]map[string]report.Value{}
	for _, record := range records[1:] {
		name, counter := record[0]+"()", record[1]
		number, err := strconv.ParseFloat(record[2], 64)
		require.NoError(t, err, record)
		if measured[name] == nil {
			measured[name] = map[string]report.Value{"launch_count": {Value: component.Int(100)}}
		}
		measured[name][counter] = report.Value{Value: component.Float(number)}
	}
	var kernels []report.ExplainedKernel
	for name, values := range measured {
		values["launch_time"] = values["gpu__time_duration.sum"]
		values["sm_count"] = values["device__attribute_multiprocessor_count"]
		judged := explain.Judge(explain.Evidence{Vendor: eventtable.CUDA, Measured: values})
		judged.Name = name
		kernels = append(kernels, judged)
	}
	for _, pair := range causes.Pairs {
		pair.AssertNamed(t, kernels)
		pair.AssertCured(t, kernels)
	}
	assert.Equal(t, []string{"dram_roof"}, causes.Rules(causes.Find(t, kernels, "streaming")))
}
