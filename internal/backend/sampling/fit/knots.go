package fit

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/stat"
)

// The clocks drift apart steadily, by 18 µs a second on one H100, and each block's offset is off by about 1 µs.
// So the offsets are put on a line where they allow that, and the line goes on to the ends of the samples.
const (
	// lineKnots is the number of knots that a line is drawn through.
	lineKnots = 3
	// Knots show a jump, and no drift, if one is maxScatter nanoseconds off their line or that is steeper than maxDrift.
	maxScatter = 3000
	maxDrift   = 100e-6
)

// knot is the offset at one time.
type knot struct {
	time   int64
	offset float64
}

// straighten moves each knot onto the line through it and its neighbours, and adds one at each end of an extent.
func straighten(knots []knot, extent span) (straight []knot) {
	if len(knots) < 2 {
		return knots
	}
	for i, k := range knots {
		first := max(min(i-lineKnots/2, len(knots)-lineKnots), 0)
		offset, drift, isLine := lineThrough(knots[first:min(first+lineKnots, len(knots))], k.time)
		if !isLine {
			straight = append(straight, k)
			continue
		}
		at := func(time int64) knot { return knot{time, offset + drift*float64(time-k.time)} }
		// A line is not trusted further than its knots lie apart.
		if i == 0 {
			straight = append(straight, at(max(extent.start, 2*k.time-knots[1].time)))
		}
		straight = append(straight, at(k.time))
		if i == len(knots)-1 {
			straight = append(straight, at(min(extent.end, 2*k.time-knots[i-1].time)))
		}
	}
	return straight
}

// lineThrough returns the offset at a time and the slope of the line that fits some knots best, if one fits.
func lineThrough(knots []knot, time int64) (offset, drift float64, fits bool) {
	var times, offsets []float64
	for _, k := range knots {
		times = append(times, float64(k.time-time))
		offsets = append(offsets, k.offset)
	}
	offset, drift = stat.LinearRegression(times, offsets, nil, false)
	fits = math.Abs(drift) <= maxDrift
	for i := range knots {
		fits = fits && math.Abs(offset+drift*times[i]-offsets[i]) <= maxScatter
	}
	return offset, drift, fits
}

// interpolate returns the offset at a time, or the fallback if there is no knot.
func interpolate(knots []knot, time int64, fallback float64) float64 {
	i := sort.Search(len(knots), func(i int) bool { return knots[i].time > time })
	switch {
	case len(knots) == 0:
		return fallback
	case i == 0:
		return knots[0].offset
	case i == len(knots):
		return knots[i-1].offset
	}
	before, after := knots[i-1], knots[i]
	return before.offset + (after.offset-before.offset)*elapsed(before.time, time)/elapsed(before.time, after.time)
}
