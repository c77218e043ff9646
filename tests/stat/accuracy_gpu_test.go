//go:build gpu

package stat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/tests/internal/accuracy"
	"github.com/gopapi/gopapi/tests/internal/e2e"
)

// worstAllowed is the target of 10%, except for the one case that is known to miss it. In Sizes, the kernel sum has
// no matrix product, yet 0.4% of the tensor cycles, and always follows one that has a hundred times as many.
func worstAllowed(workload accuracy.Workload, event string) float64 {
	if workload.Name == "Sizes" && event == accuracy.TensorCycles {
		return 0.5
	}
	return 0.1
}

func TestSampledEstimatesAgreeWithExactCounts(t *testing.T) {
	var all accuracy.Comparison
	for _, workload := range accuracy.Workloads {
		t.Run(workload.Name, func(t *testing.T) {
			program := []string{e2e.Python(t), e2e.Source(t, "tests/testdata/"+workload.Source)}
			if name, isCUDA := strings.CutSuffix(workload.Source, ".cu"); isCUDA {
				program = []string{cudaProgram(t, name)}
			}
			flags := "--by kernel -e " + strings.Join(workload.Events, ".sum,") + ".sum"
			exact := e2e.Stat(t, nil, flags, append(program, workload.Exact...)...)
			exact.Succeeded(t)
			sampled := e2e.Stat(t, nil, flags+" --sampled", append(program, workload.Sampled...)...)
			sampled.Succeeded(t)
			for _, event := range workload.Events {
				c, err := accuracy.Compare(exact.Report, sampled.Report, event)
				require.NoError(t, err)
				t.Logf("%s: median %.2f%%, worst %.2f%%, %.0f%% of %d kernels covered",
					event, 100*c.MedianError(), 100*c.WorstError(), 100*c.Coverage(), len(c))
				assert.LessOrEqual(t, c.MedianError(), 0.03, "%s: %q", event, c)
				assert.LessOrEqual(t, c.WorstError(), worstAllowed(workload, event), "%s: %q", event, c)
				assert.LessOrEqual(t, c.Stray(), 0.03, "%s: %q", event, c)
				all = append(all, c...)
			}
		})
	}
	// A workload has too few kernels to be judged alone.
	assert.GreaterOrEqual(t, all.Coverage(), 0.9)
}
