//go:build gpu

package stat

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"
)

// agreement has figures that depend on time, from several runs under Nsight Compute and as many under gopapi. The time
// of one launch varies by a few percent under either tool, so a single pair of runs can be over 5% apart. Plain counts
// do not belong here, since a median would hide one that is wrong.
type agreement map[string]struct{ theirs, ours []float64 }

// agreementOf has compare run both tools three times.
func agreementOf(compare func(agreement)) agreement {
	figures := agreement{}
	for range 3 {
		compare(figures)
	}
	return figures
}

func (a agreement) add(name string, theirs, ours float64) {
	figure := a[name]
	figure.theirs = append(figure.theirs, theirs)
	figure.ours = append(figure.ours, ours)
	a[name] = figure
}

func (a agreement) assertMediansWithin(t *testing.T, share float64) {
	t.Helper()
	median := func(values []float64) float64 {
		return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
	}
	for _, name := range slices.Sorted(maps.Keys(a)) {
		figure := a[name]
		t.Logf("%-90s ncu %.5g, ours %.5g", name, figure.theirs, figure.ours)
		assert.InEpsilon(t, median(figure.theirs), median(figure.ours), share, name)
	}
}
