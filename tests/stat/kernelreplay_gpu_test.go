//go:build gpu

package stat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gopapi/gopapi/tests/internal/e2e"
	"github.com/gopapi/gopapi/tests/internal/metric"
)

// replaySolver checks the residual. The solver's kernels change their own input, so that shows whether each launch
// has taken effect just once.
func replaySolver(t *testing.T, flags string, command ...string) e2e.StatRun {
	t.Helper()
	run := e2e.Stat(t, nil, "--replay-kernels -e "+metric.Instructions+","+metric.Throughput+flags, command...)
	residual := func(output string) string {
		_, after, found := strings.Cut(output, "residual")
		require.True(t, found, output)
		return after
	}
	assert.Equal(t, residual(e2e.Execute(t, nil, command[0], command[1:]...).Succeeded(t)), residual(run.Succeeded(t)))
	return run
}

// The solver runs one iteration by plain launches, and two as a graph, or else all three by plain launches.
func TestKernelReplayCountsAGraphAsItsPlainLaunches(t *testing.T) {
	const instructions = "cuda:::smsp__inst_executed"
	solver := cudaProgram(t, "solver")
	plain := e2e.Stat(t, nil, "--by kernel -e "+metric.Instructions, solver, "2048", "2")
	graph := replaySolver(t, "", solver, "2048", "2", "graph")
	assert.Equal(t, callsOf(plain), callsOf(graph))
	for kernel := range callsOf(plain) {
		// The additions of dot are atomic, and their order changes how often they are tried.
		assert.InEpsilon(t, plain.Counts(t, instructions, kernel)[0], graph.Counts(t, instructions, kernel)[0], 1e-3, kernel)
	}
	replaySolver(t, " --exclude-kernel [(]graphs[)]", solver, "2048", "2", "graph")
}

func TestKernelReplayOfGraphsOfEachShape(t *testing.T) {
	const events = "--replay-kernels -e " + metric.Blocks + ",cuda:::lts__t_sector_hit_rate.pct" // These take two passes.
	const signature = "(int*, int)"
	program := cudaProgram(t, "graphs")
	sums := e2e.Execute(t, nil, program, "2").Succeeded(t)
	run := e2e.Stat(t, nil, events, program, "2")
	assert.Equal(t, sums, run.Succeeded(t))
	t.Log(e2e.Report(t, run.File))
	assert.Len(t, run.Runs[0].Regions, 10)
	for kernel, want := range map[string][2]int{
		"two": {6, 2}, "three": {3, 3}, "five": {4, 5}, "seven": {4, 7}, "eleven": {2, 11}, "thirteen": {4, 13},
	} {
		calls, blocksOfOne := want[0], want[1]
		assert.EqualValues(t, calls, callsOf(run)[kernel+signature], kernel)
		assert.Equal(t, []int{calls * blocksOfOne}, run.Counts(t, blocks, kernel+signature), kernel)
	}
	for kernel, reason := range map[string]string{
		"hosted": "no kernel, copy", "clustered": "in clusters", "cooperating": "cooperatively", "early": "may start before",
	} {
		assert.Contains(t, run.Value(t, kernel+"(int*)", blocks).Reason(), reason)
	}

	older := e2e.Stat(t, []string{"PAPI_CUDA_ROOT=" + e2e.InBundle(t, "cuda-12.9")}, events, program, "2")
	assert.Equal(t, sums, older.Succeeded(t))
	assert.Equal(t, callsOf(run), callsOf(older))
	assert.Equal(t, []int{2 * 11}, older.Counts(t, blocks, "eleven"+signature))
	assert.Contains(t, older.Value(t, "two"+signature, blocks).Reason(), "CUPTI 13.0 or later")

	// These are the two graphs of the second round, and the kernel between them.
	window := e2e.Stat(t, nil, events+" --launch-skip 3 --launch-count 3", program, "2")
	assert.Equal(t, sums, window.Succeeded(t))
	assert.Equal(t, []int{2*2 + 3 + 11 + 2*5 + 2*7}, window.Counts(t, blocks, ""))
}

// Replaying this graph ends in an illegal instruction.
func TestKernelReplayOnlyTracesATransformersGraph(t *testing.T) {
	run := e2e.Stat(t, nil, "--replay-kernels --in-range train -e "+metric.Blocks,
		e2e.Python(t), e2e.Source(t, "tests/testdata/transformer.py"), "graph", "1")
	run.Succeeded(t)
	assert.Greater(t, run.Counts(t, "gpu:::kernels", "")[0], 250)
	assert.Contains(t, run.Value(t, "", blocks).Reason(), "not replayed")
	t.Log(run.Value(t, "", blocks).Reason())
}

func TestKernelReplayAgreesWithNsightCompute(t *testing.T) {
	agreementOf(func(figures agreement) { compareReplayWithNsight(t, figures) }).assertMediansWithin(t, 0.05)
}

func compareReplayWithNsight(t *testing.T, figures agreement) {
	t.Helper()
	const duration = "cuda:::gpu__time_duration.sum"
	command := []string{cudaProgram(t, "solver"), "2048", "1"}
	run := replaySolver(t, "", command...)
	launches := nsightLaunches(t, []string{duration, metric.Instructions, metric.Throughput}, command...)
	require.Len(t, run.Runs[0].Regions, 6)
	for _, region := range run.Runs[0].Regions {
		kernel := region.Path[0]
		theirs := func(metric string) []float64 {
			return launches[[2]string{strings.ReplaceAll(kernel, " const*", "*"), metric}]
		}
		require.Len(t, theirs(duration), int(region.Calls), kernel)
		instructions := int(floats.Sum(theirs(metric.Instructions)))
		assert.Equal(t, []int{instructions}, run.Counts(t, "cuda:::smsp__inst_executed", kernel), kernel)
		wanted := map[string]float64{}
		// A kernel under 10 µs varies by more than 5% from run to run. One that writes next to nothing, as dot does, takes
		// up to 5 µs more than under Nsight Compute, since it must write back what CUPTI's restoring has left in L2.
		if strings.HasPrefix(kernel, "dot") {
			surplus := run.Value(t, kernel, "gpu:::kernel_time").Float64() - floats.Sum(theirs(duration))
			assert.InDelta(t, 3000, surplus/float64(region.Calls), 4000, "nanoseconds")
		} else if stat.Mean(theirs(duration), nil) >= 10_000 {
			wanted["gpu:::kernel_time"] = floats.Sum(theirs(duration))
			wanted[metric.ThroughputBase] = stat.Mean(theirs(metric.Throughput), theirs(duration))
		}
		for event, want := range wanted {
			got := run.Value(t, kernel, event)
			require.True(t, got.Valid(), "%s of %s: %s", event, kernel, got.Reason())
			figures.add(kernel+" "+event, want, got.Float64())
		}
	}
}
