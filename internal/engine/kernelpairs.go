package engine

import (
	"fmt"
	"slices"

	"github.com/gopapi/gopapi/internal/backend"
)

// The vendor numbers the ranges of a replay and does not name them. So they are paired with the kernels of
// the launch by their order, and the blocks and warps that the GPU has counted in each range must bear that out.

// noRange stands for the range of a kernel that has none for certain.
const noRange = -1

// pairRanges returns the position of each kernel's range, and why some have noRange. Full says that the ranges
// of the last kernels may have been dropped.
//
// Either list may have members that the other lacks: the driver makes kernels of some memsets, and the vendor
// skips a node that launches a graph. A kernel then keeps its range only if the sizes allow no other.
func pairRanges(kernels, ranges []backend.KernelSize, full bool) (positions []int, whyNot string) {
	positions = slices.Repeat([]int{noRange}, len(kernels))
	switch {
	case full && len(ranges) < len(kernels):
		if slices.Equal(kernels[:len(ranges)], ranges) {
			for i := range ranges {
				positions[i] = i
			}
		}
		return positions, fmt.Sprintf("a launch had %d kernels, and the vendor's library had room for the counts of %d",
			len(kernels), len(ranges))
	case full:
		// With ranges of unknown kernels among them, any kernel may be among those that were dropped.
		if !slices.Equal(kernels, ranges) {
			return positions, fmt.Sprintf("a launch had more kernels than the %d for whose counts there was room", len(ranges))
		}
		positions = placesIn(ranges, kernels)
	case len(kernels) <= len(ranges):
		positions = placesIn(ranges, kernels)
	default:
		for position, kernel := range placesIn(kernels, ranges) {
			if kernel != noRange {
				positions[kernel] = position
			}
		}
	}
	return positions, fmt.Sprintf("the vendor's library gave %d sets of counts for the %d kernels of a launch, "+
		"and their blocks and warps do not show which belongs to this one", len(ranges), len(kernels))
}

// placesIn returns the place in whole of each element of part, in the same order. It is noRange for an element
// that could be in several places, and for all if part is no subsequence of whole.
func placesIn(whole, part []backend.KernelSize) []int {
	places := make([]int, len(part))
	next := 0
	for i, size := range part {
		skipped := slices.Index(whole[next:], size)
		if skipped < 0 {
			return slices.Repeat([]int{noRange}, len(part))
		}
		places[i] = next + skipped
		next = places[i] + 1
	}
	// Those are the earliest places. One is certain if it is also the latest.
	latest := len(whole)
	for i, size := range slices.Backward(part) {
		latest--
		for whole[latest] != size {
			latest--
		}
		if latest != places[i] {
			places[i] = noRange
		}
	}
	return places
}
