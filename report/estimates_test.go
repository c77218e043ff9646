package report

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/base/value"
)

// openWhole reads a sample, and checks that writing it again loses nothing.
func openWhole(t *testing.T, path string) *Report {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	r, err := ReadFile(path)
	require.NoError(t, err)
	again, err := json.Marshal(r)
	require.NoError(t, err)
	assert.JSONEq(t, string(data), string(again))
	return r
}

func TestASampledReportOpensWhole(t *testing.T) {
	r := openWhole(t, "testdata/version1-sampled.json")
	regions := r.Runs[0].Regions
	assert.Equal(t, value.WithStandardError(value.Int(8e9), 4e7), regions[0].Inclusive.Values[0].Value)
	assert.True(t, r.Runs[0].Total.Values[1].Inflated())
	assert.Equal(t, JointPath([][]string{{"shift"}, {"norm"}}), regions[1].Path)
	assert.Equal(t, value.Grouped, regions[2].Inclusive.Values[0].Status())
	assert.True(t, regions[4].Outside)
}

func TestAFileSaysOnceHowAnEventWasCounted(t *testing.T) {
	r := openWhole(t, "testdata/version1-auto.json")
	values := r.Runs[0].Total.Values
	assert.Equal(t, "sampler", values[0].CountedBy())
	assert.Empty(t, values[1].CountedBy())

	r.Events[0].CountedBy = ""
	byContext := Value{Value: value.CountedBy(value.Int(5), value.ByContext)}
	r.Runs = append(r.Runs, Run{Total: &Counts{Values: []Value{byContext, values[1]}}})
	stored, err := json.Marshal(r)
	require.NoError(t, err)
	assert.Contains(t, string(stored), `"counted_by":"sampler and context"`)
	assert.Contains(t, string(stored), `"values":[5,12]`)
	assert.Empty(t, r.Events[0].CountedBy, "writing leaves the report as it was")
}

// The first release refuses an estimate that has no coverage.
func TestAnEstimateIsStoredWithACoverage(t *testing.T) {
	stored, err := json.Marshal(Value{Value: value.WithStandardError(value.Int(5), 0)})
	require.NoError(t, err)
	assert.JSONEq(t, `{"estimate": 5, "coverage": 1, "standard_error": 0}`, string(stored))
}

func TestACoverageThatCouldNotBeReadIsNotWritten(t *testing.T) {
	for _, coverage := range []float64{-0.5, 1.5, math.NaN()} {
		_, err := json.Marshal(Value{Value: value.WithStandardError(value.Int(5), 1), Coverage: coverage})
		assert.ErrorContains(t, err, "must be from 0 to 1", coverage)
	}
}

func TestABadSampledReportIsRefused(t *testing.T) {
	data, err := os.ReadFile("testdata/version1-sampled.json")
	require.NoError(t, err)
	for _, bad := range []struct{ old, replacement, cause string }{
		{`"standard_error": 40000000`, `"standard_error": -1`, "negative standard error"},
		{`"standard_error": 40000000`, `"standard_error": "4%"`, "no estimate or reason"},
		{`[["norm"], `, `[["gone"], `, `has the member ["gone"]`},
		{`[["norm"], `, `[["shift"], `, `has the member ["shift"]`},
		{`[["norm"], `, `[["(together) norm + shift"], `, "has the member"},
	} {
		_, err := read(t, strings.Replace(string(data), bad.old, bad.replacement, 1))
		assert.ErrorContains(t, err, bad.cause, bad.replacement)
	}
}
