package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/internal/backend"
	"github.com/gopapi/gopapi/internal/backend/activity"
)

// ReplayedKernel is a kernel that was replayed, or one of a graph that was not, which has only its record.
type ReplayedKernel struct {
	activity.TracedKernel
	// Time is that of one run, by the GPU's own counter. With no replay it is the record's, or 0 if that has none.
	Time time.Duration
	// Unpaired says why the kernel has no hardware counters. It is empty if it has them.
	Unpaired string

	replay   *KernelReplay
	interval backend.Interval
	// ranFree says that it was not replayed, so that its record is that of its only run.
	ranFree bool
}

func (r *KernelReplay) paired(kernel activity.TracedKernel, counted backend.KernelRange) ReplayedKernel {
	nanoseconds, valid := counted.Nanoseconds.Int64()
	if !valid || nanoseconds <= 0 {
		return ReplayedKernel{TracedKernel: kernel, Unpaired: "the vendor's library gave a kernel no duration", replay: r}
	}
	return ReplayedKernel{TracedKernel: kernel, Time: time.Duration(nanoseconds), replay: r, interval: counted.Interval}
}

// Values returns one for each name of the replay.
func (k ReplayedKernel) Values() []Value {
	sum := KernelSum{replay: k.replay}
	defer sum.close() //nolint:errcheck // The values have been taken.
	sum.Add(k)
	return sum.Values()
}

// KernelSum adds up kernels that were replayed, in raw form. So a ratio or an extreme is that of one measurement
// over them all. The replay's caller calls it.
type KernelSum struct {
	Calls int64
	Time  time.Duration

	replay *KernelReplay
	// counters is nil until a kernel has been replayed.
	counters backend.Accumulator
	activity activity.KernelTotals
	// lost says why some call has no counts.
	lost string
	// uncounted says why some call has its activity and no hardware counters.
	uncounted string
}

// NewSum returns an empty sum, which lasts until Close.
func (r *KernelReplay) NewSum() *KernelSum {
	sum := &KernelSum{replay: r}
	r.sums = append(r.sums, sum)
	return sum
}

// Add takes a kernel of the replay's latest launch.
func (s *KernelSum) Add(kernel ReplayedKernel) {
	if kernel.ranFree {
		s.Calls++
		s.Time += kernel.Time
		s.activity.AddAsRecorded(kernel.TracedKernel)
		s.uncounted = kernel.Unpaired
		return
	}
	if kernel.Unpaired != "" {
		s.AddLost(kernel.Unpaired)
		return
	}
	s.Calls++
	s.Time += kernel.Time
	s.activity.Add(kernel.TracedKernel, kernel.Time.Nanoseconds())
	if s.counters == nil {
		s.counters = s.replay.replayer.NewAccumulator()
	}
	if err := s.counters.Add(kernel.interval); err != nil {
		s.lost = cmp.Or(s.lost, err.Error())
	}
}

// AddLost adds a call that has no counts, which makes all values invalid.
func (s *KernelSum) AddLost(reason string) {
	s.Calls++
	s.lost = cmp.Or(s.lost, reason)
}

// Values returns one for each name of the replay.
func (s *KernelSum) Values() []Value {
	row := s.row()
	values := make([]Value, len(s.replay.wanted))
	for i, wanted := range s.replay.wanted {
		if wanted.lacking != nil {
			values[i] = component.Invalid(wanted.lacking.Error())
		} else {
			values[i] = row[wanted.position]
		}
	}
	return values
}

// row has a value for each column of the plan.
func (s *KernelSum) row() []Value {
	plan := s.replay.plan
	invalid := func(reason string) []Value {
		return slices.Repeat([]Value{component.Invalid(reason)}, len(plan.Columns))
	}
	if s.lost != "" || s.Calls == 0 {
		return invalid(cmp.Or(s.lost, "no launch has been replayed"))
	}
	counted := slices.Repeat([]Value{component.Invalid(s.uncounted)}, len(s.replay.counters))
	if s.uncounted == "" {
		if err := s.counters.Evaluate(counted); err != nil {
			return invalid(err.Error())
		}
	}
	row := make([]Value, len(plan.Columns))
	for i, position := range s.replay.counters {
		row[position] = counted[i]
	}
	for position, column := range plan.Columns {
		if column.Formula == nil && !isGPUCounter(column.Event) {
			row[position] = s.activity.Value(column.Event)
		}
	}
	plan.derive(row)
	return row
}

func (s *KernelSum) close() error {
	counters := s.counters
	if counters == nil {
		return nil
	}
	s.counters = nil
	s.lost = "the replay has been closed"
	return counters.Close()
}
