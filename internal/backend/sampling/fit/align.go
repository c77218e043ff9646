package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The samples' times may come from another clock than the launches', and be mapped to it only roughly. In a short
// loop, 7 µs move a fifth of a kernel's count to its neighbours. So the rest of the offset is found from the data.
const (
	// The offset may be wideRange nanoseconds at first, jump by searchRange, and drift to maxOffset.
	wideRange   = 1_000_000
	searchRange = 160_000
	maxOffset   = 2_000_000
	// sameClockRange is how far the offset is from 0 if the samples are on the launches' clock.
	sameClockRange = 4000
	coarseStep     = 8000
	fineStep       = 2000
	// blockSamples is the number of samples that have one offset.
	blockSamples = 512
	// A short run gets blocks down to leastBlockSamples, so that its drift shows.
	leastBlockSamples = 384
)

// findOffsets returns the offset in each block of the samples that has launches.
// It also returns, for each event, by what part of the mean rate a rate would differ at other offsets
// that fit about as well.
func (d *divider) findOffsets(batch samples, launches []Launch) (knots []knot, ambiguity []float64) {
	ambiguity = make([]float64, batch.events)
	offset := d.offset
	// A block that is mostly idle would find an offset by chance, and pass it on to the samples around it.
	batch = batch.near(launches, int64(math.Abs(offset))+wideRange)
	var disagreements []float64
	recentMisfits := [2]float64{math.Inf(-1), math.Inf(-1)}
	if batch.len() == 0 {
		return nil, ambiguity
	}
	blocks := max(batch.len()/blockSamples, min(batch.len()/leastBlockSamples, lineKnots), 1)
	for i := range blocks {
		block := newBlock(batch.slice(batch.len()*i/blocks, batch.len()*(i+1)/blocks), launches, d.roles, offset)
		if block == nil {
			continue
		}
		best := block.descend(offset)
		// A fit that is much worse than the last block's may mean that the offset has jumped. The block before
		// counts too, since no offset fits one with a jump in it. So the first two blocks are always searched.
		if best.cost/block.freedom > min(recentMisfits[0], recentMisfits[1])+0.4 {
			reach := float64(searchRange)
			if !d.searchedWidely && block.len() >= blockSamples/2 {
				reach = wideRange
				d.searchedWidely = true
			}
			best, disagreements = block.search(best, reach, d.sameClock)
		}
		recentMisfits = [2]float64{best.cost / block.freedom, recentMisfits[0]}
		// Only now, since at a wrong offset the outliers are the very samples that show it to be wrong.
		if block.dropOutliers(best) {
			best = block.descend(best.offset)
		}
		offset = best.offset
		knots = append(knots, knot{block.centre, offset})
		for e, event := range block.events {
			ambiguity[event] += math.Sqrt(disagreements[e])
		}
	}
	floats.Scale(1/float64(max(len(knots), 1)), ambiguity)
	return straighten(knots, batch.extent()), ambiguity
}

// near returns a copy of the samples that are timed, and less than a margin away from one of some sorted launches.
func (s *samples) near(launches []Launch, margin int64) samples {
	kept := samples{events: s.events}
	latestEnd := int64(never)
	for i, sample := range s.spans {
		if sample.start == never || sample.end == forever {
			continue
		}
		for len(launches) > 0 && launches[0].Start-margin < sample.end {
			latestEnd = max(latestEnd, launches[0].End)
			launches = launches[1:]
		}
		if latestEnd+margin > sample.start {
			kept.add(sample, s.countsOf(i))
		}
	}
	return kept
}

// shift moves the samples by the offsets, and returns that of the last one's end. previous is what the batch before
// returned. If that batch ended where this one starts, the two stay joined.
func (s *samples) shift(knots []knot, previous float64, joined bool) float64 {
	offset, reached := previous, int64(never)
	for i := range s.spans {
		span := &s.spans[i]
		if i > 0 || !joined {
			offset = interpolate(knots, span.start, previous)
		}
		// A jump of the offset must not make time go back.
		if span.start != never {
			span.start = max(span.start+int64(offset), reached)
		}
		if span.end != forever {
			offset = interpolate(knots, span.end, previous)
			span.end = max(span.end+int64(offset), span.start+1)
		}
		reached = span.end
	}
	return offset
}

// search looks for a better offset than that of a trial, within some reach. It also returns, for each event of
// the block, the mean disagreement of the outcome with the offsets that fit about as well.
func (b *block) search(incumbent trial, reach float64, sameClock bool) (trial, []float64) {
	var centre float64
	if math.Abs(incumbent.offset) > searchRange*3/4 {
		centre = incumbent.offset
	}
	var grid, dips []trial
	for offset := centre - reach; offset <= centre+reach; offset += coarseStep {
		grid = append(grid, b.try(offset))
	}
	for i, t := range grid {
		if t.cost <= grid[max(i-1, 0)].cost && t.cost <= grid[min(i+1, len(grid)-1)].cost {
			dips = append(dips, t)
		}
	}
	slices.SortStableFunc(dips, func(a, b trial) int { return cmp.Compare(a.cost, b.cost) })
	refinedDips := 5 + len(dips)/16
	for i, dip := range dips[:min(len(dips), refinedDips)] {
		dips[i] = b.descend(dip.offset)
	}

	// The faults of the model favour some wrong offsets, by a margin that grows with the number of samples.
	// A loop fits as well a period later, so of offsets that fit alike the one nearest to 0 is preferred.
	margin := 10 + 0.08*b.freedom
	// Samples that are said to be on the launches' clock are moved only if they clearly are not.
	judged := func(t trial) float64 {
		if sameClock && math.Abs(t.offset) > sameClockRange {
			return t.cost + 2*margin
		}
		return t.cost
	}
	// A few mistimed samples can make a far offset fit a quarter better, and that may swap two kernels of one length.
	// So an offset beyond searchRange must halve the misfit.
	halving := floats.Sum(b.votes) / 2 * math.Ln2
	penalised := func(t trial) float64 {
		distance := math.Abs(t.offset-centre) / searchRange
		if distance > 1 {
			return judged(t) + max(margin, halving)
		}
		return judged(t) + margin*distance
	}
	best, bar := incumbent, penalised(incumbent)-margin/2
	for _, dip := range dips {
		if penalised(dip) < bar {
			best, bar = dip, penalised(dip)
		}
	}
	rivals := slices.DeleteFunc(append(dips, incumbent), func(t trial) bool { return judged(t) > judged(best)+margin })
	disagreements := make([]float64, len(b.events))
	for e := range disagreements {
		for _, rival := range rivals {
			disagreements[e] += b.disagreement(best, rival, e) / float64(len(rivals))
		}
	}
	return best, disagreements
}

// descend returns the nearest offset whose neighbours fit no better. It stays where the samples do not care.
func (b *block) descend(offset float64) trial {
	const noticeable = 1
	before, here, after := b.try(offset-fineStep), b.try(offset), b.try(offset+fineStep)
	for range searchRange / fineStep {
		if before.cost < min(here.cost-noticeable, after.cost) {
			before, here, after = b.try(before.offset-fineStep), before, here
		} else if after.cost < here.cost-noticeable {
			before, here, after = here, after, b.try(after.offset+fineStep)
		} else {
			break
		}
	}
	if curvature := before.cost - 2*here.cost + after.cost; curvature > noticeable {
		move := min(max((before.cost-after.cost)/(2*curvature), -1), 1)
		if vertex := b.try(here.offset + move*fineStep); vertex.cost < here.cost {
			return vertex
		}
	}
	return here
}
