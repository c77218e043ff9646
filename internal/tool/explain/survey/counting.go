package survey

import (
	"cmp"
	"math/bits"
	"time"
)

const (
	// The parts of the budget within which a launch is counted: one whose time is not known yet, in case it is the
	// last one; one while new kernels still appear, which soon need watching; and a second, warmer one.
	firstLaunchShare = 0.3
	unsettledShare   = 0.4
	warmShare        = 0.6

	// speculatedSizes is how many sizes of a kernel may be counted before their time is known.
	speculatedSizes = 3
	// A kernel that was counted within its first coldLaunches is replayed again if a recount shows that it has changed.
	coldLaunches = 2
	// A kernel below minCountedTime is mostly start and end, so its shares of peak say little.
	minCountedTime = 5 * time.Microsecond
	// After maxFailures, nothing more is counted.
	maxFailures = 3
)

// Why a kernel has no counters.
const (
	outOfBudget = "the time that explain may add to the program was used up; raise --budget"
	tooShort    = "its launches are too short for counters to say much"
	mayWait     = "it was not seen to end by itself, so it may wait for other work, and counting it could hang the program"
	notAgain    = "it was not launched again once it was known to matter; launch it more often"
	onlyOnce    = "its only launch went to timing and sampling it; launch it again, or give --count-first"
	inGraph     = "it ran in a graph, whose kernels cannot be counted; launch it a few times outside of the graph"
	notAllGiven = "each pass took a launch of its own, and some got none; launch it more often, or raise --budget"
)

// chooseGroup reports whether a launch is to be counted, and for which counters.
func (s *Survey) chooseGroup(step Step, launch Launch) (group int, chosen bool) {
	wanting := step.kernel
	if wanting == nil || s.failures >= maxFailures {
		return 0, false
	}
	share := s.shareForCounting(wanting)
	if share == 0 {
		return 0, false
	}
	if why := cmp.Or(launch.Forbidden, s.whyUnsafe(wanting)); why != "" {
		wanting.NoCounters = why
		return 0, false
	}
	if !s.knowsPasses() {
		return 0, false
	}
	if !s.counting && wanting.knownAtLastLaunch < len(s.kernels) && wanting.family.sizes <= manySizes {
		share = min(share, unsettledShare)
	}
	canReplay := s.passes.Replayed > 0 && !s.MemoryIsShared()
	if canReplay && s.Budget.allows(s.costOf(wanting, AllGroups), share) {
		return AllGroups, true
	}
	group, lacks := s.nextGroup(wanting)
	if lacks && (!canReplay || share == 1) && s.Budget.allows(s.costOf(wanting, group), share) {
		return group, true
	}
	if lacks {
		wanting.NoCounters = outOfBudget
	}
	return 0, false
}

// shareForCounting returns the part of the budget that counting a kernel is worth, or 0 if that is not wanted.
func (s *Survey) shareForCounting(k *kernel) float64 {
	// A second launch has no time yet if work on another GPU holds up the records. The counters then give one.
	isEarly := k.launched == 2 || k.launched == 1 && s.CountsFirst
	if isEarly && k.Mean() == 0 && k.family.sizes <= speculatedSizes {
		return firstLaunchShare
	}
	isShort := k.Mean() < minCountedTime && (k.Mean() > 0 || k.family.weight == 0)
	if isShort || !s.matters(k) {
		return 0
	}
	if _, lacks := s.nextGroup(k); lacks {
		return 1
	}
	recountDiffered := k.recountsLeft > 0 && k.recountsLeft < maxRecounts
	if k.countedAt <= coldLaunches && recountDiffered {
		return warmShare
	}
	return 0
}

// whyUnsafe is empty if waiting for a launch cannot hang the program, as far as can be known.
func (s *Survey) whyUnsafe(k *kernel) string {
	switch f := k.family; {
	case f.forbidden != "":
		return f.forbidden
	case f.proven || s.fillsGPU(k.Size):
		return ""
	case f.launches == 1:
		return notAgain
	default:
		return mayWait
	}
}

// fillsGPU reports whether a launch has more threads than can run at once, which leaves no room for a partner.
func (s *Survey) fillsGPU(size Size) bool {
	if !s.recording && !s.counting {
		s.Watch() // the limits come with the first records
	}
	limits := s.gpu.Limits()
	room := float64(limits.SMs) * float64(limits.ThreadsPerSM)
	return room > 0 && float64(size.Blocks)*float64(size.ThreadsPerBlock) > room
}

// knowsPasses asks the GPU once.
func (s *Survey) knowsPasses() bool {
	if s.passes.Groups == 0 {
		var err error
		s.Budget.paying(func() { s.passes, err = s.gpu.Passes() })
		if err != nil {
			s.failures = maxFailures
			s.noCounters = err.Error()
		}
	}
	return s.passes.Groups > 0
}

// nextGroup returns a group that a kernel lacks. It prefers that of the last launch, since a change is slow.
func (s *Survey) nextGroup(k *kernel) (group int, lacks bool) {
	if s.counting && s.group != AllGroups && k.groups != 0 && k.groups&(1<<s.group) == 0 {
		return s.group, true
	}
	group = bits.TrailingZeros64(^k.groups)
	return group, group < max(s.passes.Groups, 1)
}

// costOf is an estimate of what counting a launch adds to the program, with the changes there and back.
func (s *Survey) costOf(k *kernel, group int) (cost time.Duration) {
	passes, runs := 1, 0
	if group == AllGroups {
		passes = s.passes.Replayed
		runs = passes + slowPasses
	}
	cost = time.Duration(passes)*passCost + time.Duration(runs)*k.Mean()
	if group == AllGroups {
		cost = max(cost, s.lastCost)
	}
	if !s.counting || group != s.group {
		cost += 2 * changeCost
	}
	return cost
}

// beginCounting reports whether the launch is counted.
func (s *Survey) beginCounting(step Step) bool {
	isFree := s.isIdle()
	s.Budget.paying(func() { isFree = isFree && s.gpu.MakeWay(true) })
	if !isFree && step.recounts {
		step.kernel.recountsLeft = 0
		return false
	}
	if !isFree {
		step.kernel.NoCounters = "the GPUs never came to rest before it, so other work may have been waiting for it"
		return false
	}
	if !s.counting && !step.recounts && s.changedAt > 0 && s.weight-s.changedAt < shortWatch {
		s.patience = min(max(4*s.patience, minPatience), maxPatience)
	}
	var err error
	s.Budget.paying(func() {
		s.stopWatching()
		err = s.gpu.Begin(step.group)
	})
	s.counting = true
	s.group = step.group
	s.countingBegun = s.Budget.now()
	if err != nil {
		s.fail(err)
	}
	return err == nil
}

func (s *Survey) endCounting(step Step, failed bool) {
	all, err := s.gpu.End()
	cost := s.Budget.now().Sub(s.countingBegun)
	s.Budget.charge(cost)
	if step.group == AllGroups {
		s.lastCost = cost
	}
	if err != nil {
		s.fail(err)
	}
	if failed {
		return
	}
	k := step.kernel
	s.addUnseen(k)
	k.countedAt = k.launched
	k.family.countedFirst = k.family.countedFirst || k.family.launches == 1
	if err == nil && step.group == AllGroups {
		k.groups = ^uint64(0)
		k.recountsLeft = maxRecounts
	} else if err == nil {
		k.groups |= 1 << step.group
	}
	k.NoCounters = "the vendor's library gave no counts for it"
	for _, counted := range all {
		if counted.Failure != "" {
			k.NoCounters = counted.Failure
			continue
		}
		s.addCounters(k, counted)
		s.counted++
	}
	s.changedAt = s.weight
}

// fail notes why a launch could not be counted, and has the GPU watched again.
func (s *Survey) fail(err error) {
	s.failures++
	s.noCounters = err.Error()
	s.Watch()
}

func (s *Survey) whyNoCounters(k *kernel) string {
	_, lacks := s.nextGroup(k)
	switch {
	case k.family.forbidden != "":
		return k.family.forbidden
	case !lacks:
		return k.NoCounters
	case s.noCounters != "":
		return s.noCounters
	case k.groups != 0:
		return notAllGiven
	case k.Mean() < minCountedTime && k.Mean() > 0:
		return tooShort
	case k.inGraph:
		return cmp.Or(k.NoCounters, inGraph)
	case k.Calls() == 1 && !s.CountsFirst:
		return cmp.Or(k.NoCounters, onlyOnce)
	default:
		return cmp.Or(k.NoCounters, notAgain)
	}
}
