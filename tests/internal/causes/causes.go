// Package causes says what `gopapi explain` must find in the kernels of tests/testdata/causes.cu.
package causes

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/report"
	"github.com/gopapi/gopapi/tests/internal/e2e"
)

// Pair is a slow kernel, the same with its fault cured, and the rule that names the fault.
type Pair struct{ Slow, Cured, Rule string }

// Pairs has all that the file has.
var Pairs = []Pair{
	{"uncoalesced", "coalesced", "uncoalesced"},
	{"conflicting", "padded", "bank_conflicts"},
	{"spilling", "roomy", "spills"},
	{"divergent", "converged", "divergence"},
	{"narrow", "wide", "small_grid"},
	{"contended", "reduced", "contended_atomics"},
	{"promoted", "single", "accidental_fp64"},
	{"brief", "fused", "short_launches"},
}

// Find returns the kernel whose name, with no parameters, is the given one.
func Find(t *testing.T, kernels []report.ExplainedKernel, name string) report.ExplainedKernel {
	t.Helper()
	i := slices.IndexFunc(kernels, func(k report.ExplainedKernel) bool { return strings.HasPrefix(k.Name, name+"(") })
	require.GreaterOrEqual(t, i, 0, "%s is not explained", name)
	return kernels[i]
}

// Rules returns those of a kernel's verdicts, with a question mark after each that is weak.
func Rules(kernel report.ExplainedKernel) (names []string) {
	for _, verdict := range kernel.Verdicts {
		if verdict.Doubt != "" {
			verdict.Rule += "?"
		}
		names = append(names, verdict.Rule)
	}
	return names
}

// AssertNamed checks that the slow kernel has its cause as a firm verdict, and no other.
func (p Pair) AssertNamed(t *testing.T, kernels []report.ExplainedKernel) {
	t.Helper()
	slow := Find(t, kernels, p.Slow)
	assert.Equal(t, []string{p.Rule}, Rules(slow), "%+v", slow)
}

// AssertCured checks that the cause is not named for the cured kernel, and that its rule was checked.
func (p Pair) AssertCured(t *testing.T, kernels []report.ExplainedKernel) {
	t.Helper()
	cured := Find(t, kernels, p.Cured)
	assert.NotContains(t, Rules(cured), p.Rule, "%+v", cured)
	assert.NotContains(t, Rules(cured), p.Rule+"?", "%+v", cured)
	assert.NotContains(t, strings.Join(cured.Gaps, "\n"), "could not be checked", p.Cured)
}

// AssertLine checks that the first line of the slow kernel's verdict is a culprit, if the source marks any.
func (p Pair) AssertLine(t *testing.T, kernels []report.ExplainedKernel) {
	t.Helper()
	source, err := os.ReadFile(e2e.Source(t, "tests/testdata/causes.cu"))
	require.NoError(t, err)
	var culprits []int
	for i, line := range strings.Split(string(source), "\n") {
		if strings.HasSuffix(line, "// culprit: "+p.Slow) {
			culprits = append(culprits, i+1)
		}
	}
	if culprits == nil {
		return
	}
	slow := Find(t, kernels, p.Slow)
	require.NotEmpty(t, slow.Verdicts, "%+v", slow)
	require.NotEmpty(t, slow.Verdicts[0].Lines, "%+v", slow)
	assert.Contains(t, culprits, slow.Verdicts[0].Lines[0].Line, "%+v", slow)
}
