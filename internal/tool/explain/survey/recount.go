package survey

// A replay restores the GPU's memory before each pass, and that leaves the L2 cache full of lines to write back. On an
// H100 they add some 20 MB to a kernel's DRAM traffic, and up to 5 µs to its time. So a later launch is counted
// for the first group alone, which has the shares of peak. That takes one pass, and restores nothing.

const (
	// A recount waits for warmLaunch. It may use unsettledShare of the budget, and steadyShare once no new kernel has
	// come for half of the GPU's time, since little need be kept for others then.
	warmLaunch  = 8
	steadyShare = 0.9
	// Launches of one size can still differ in their work. A recount is dropped unless its time is within
	// alikeTimes of the replay's, and up to maxRecounts launches are tried.
	alikeTimes  = 0.2
	maxRecounts = 3
)

// wantsRecount reports whether a launch is to be counted for the first group once more.
func (s *Survey) wantsRecount(step Step, launch Launch) bool {
	k := step.kernel
	if k == nil || k.recountsLeft == 0 || k.launched < warmLaunch || s.failures >= maxFailures {
		return false
	}
	hasSamples := k.family.sampled >= enoughSampled || s.noSamples != ""
	if !hasSamples || launch.Forbidden != "" || s.whyUnsafe(k) != "" || !s.matters(k) {
		return false
	}
	share := unsettledShare
	if s.weight > 2*s.lastNewAt {
		share = steadyShare
	}
	return s.Budget.allows(s.costOf(k, 0), share)
}

// endRecount keeps the replay's counters unless it has better ones.
func (s *Survey) endRecount(k *kernel, failed bool) {
	all, err := s.gpu.End()
	s.Budget.charge(s.Budget.now().Sub(s.countingBegun))
	if err != nil {
		s.fail(err)
	}
	if failed {
		return
	}
	s.addUnseen(k)
	k.recountsLeft--
	for _, counted := range all {
		difference := (counted.Time - k.CountedTime).Abs()
		if counted.Failure == "" && float64(difference) <= alikeTimes*float64(k.CountedTime) {
			s.addCounters(k, counted)
			k.recountsLeft = 0
		}
		s.counted++
	}
	s.changedAt = s.weight
}
