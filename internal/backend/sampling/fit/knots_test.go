package fit

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDriftIsFollowedToTheEndsOfTheSamples(t *testing.T) {
	const second = 1_000_000_000
	knots := straighten([]knot{{1 * second, 20_000}, {2 * second, 41_500}, {3 * second, 60_000}}, span{0, 4 * second})
	for time, want := range map[int64]float64{0: 500, 2 * second: 40_500, 4 * second: 80_500} {
		assert.InDelta(t, want, interpolate(knots, time, 0), 1, time)
	}
}

func TestAJumpIsNotTakenForDrift(t *testing.T) {
	const tenth = 100_000_000
	for _, knots := range [][]knot{
		{{1 * tenth, 0}, {2 * tenth, 50_000}},
		{{10 * tenth, 0}, {20 * tenth, 0}, {30 * tenth, 50_000}},
	} {
		assert.Equal(t, knots, straighten(knots, span{0, 40 * tenth}))
	}
}
