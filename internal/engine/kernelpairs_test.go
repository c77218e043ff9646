package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gopapi/gopapi/internal/backend"
)

func sizesOf(blocks ...uint64) (sizes []backend.KernelSize) {
	for _, count := range blocks {
		sizes = append(sizes, backend.SizeOfGrid(count, 64))
	}
	return sizes
}

func TestRangesArePairedOnlyWhereTheSizesLeaveNoChoice(t *testing.T) {
	const none = noRange
	for name, c := range map[string]struct {
		kernels, ranges []backend.KernelSize
		full            bool
		want            []int
	}{
		"one each":               {sizesOf(5, 5, 7), sizesOf(5, 5, 7), false, []int{0, 1, 2}},
		"another order":          {sizesOf(5, 7, 9), sizesOf(7, 5, 9), false, []int{none, none, none}},
		"a range of the driver":  {sizesOf(5, 7), sizesOf(5, 1, 7), false, []int{0, 2}},
		"one of the same size":   {sizesOf(5, 7), sizesOf(5, 5, 7), false, []int{none, 2}},
		"a kernel with no range": {sizesOf(5, 6, 7), sizesOf(5, 7), false, []int{0, none, 1}},
		"no ranges":              {sizesOf(5), nil, false, []int{none}},
		"the last were dropped":  {sizesOf(5, 5, 5), sizesOf(5, 5), true, []int{0, 1, none}},
		"dropped and shifted":    {sizesOf(5, 6, 7), sizesOf(1, 5), true, []int{none, none, none}},
		"full of other kernels":  {sizesOf(5), sizesOf(1, 5), true, []int{none}},
	} {
		got, _ := pairRanges(c.kernels, c.ranges, c.full)
		assert.Equal(t, c.want, got, name)
	}
}

func TestNoKernelGetsTheRangeOfAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := sizesOf(rapid.SliceOf(rapid.Uint64Range(1, 4)).Draw(t, "blocks")...)
		var some []backend.KernelSize
		var origins []int
		for i, size := range all {
			if rapid.IntRange(0, 5).Draw(t, "left out") > 0 {
				some = append(some, size)
				origins = append(origins, i)
			}
		}
		positions, _ := pairRanges(some, all, false)
		for kernel, position := range positions {
			if position != noRange || len(some) == len(all) {
				require.Equal(t, origins[kernel], position)
			}
		}
		positions, _ = pairRanges(all, some, false)
		for kernel, position := range positions {
			if position != noRange {
				require.Equal(t, kernel, origins[position])
			}
		}
	})
}
