// Package merge puts stored results together: the parts of one run, and the ranks of a job.
package merge

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/spread"
	"github.com/gopapi/gopapi/report"
)

// The reasons of values that are absent by design, and make no total invalid.
const (
	// NotHere is for an event that is counted only in total, or has no value for an interval.
	NotHere = "it is not counted at this level"
	// Shared is for a count of a whole GPU that another rank has.
	Shared = "another process counts this GPU for all that share it"
)

// Absent is what a part has for an event that is not its to count.
var Absent report.Value

// NoTotal is the reason of the total of ratios or gauges.
const NoTotal = "its values do not add up"

var noTotal = component.Invalid(NoTotal)

// Values returns the total of two by an event's rule.
func Values(rule eventtable.Merge, a, b report.Value) report.Value {
	switch {
	case a == Absent:
		return b
	case spread.IsPart(a.Value) && spread.IsPart(b.Value):
		return report.Value{Value: spread.Add(a.Value, b.Value)}
	case spread.IsPart(a.Value) && b != Absent && !b.Valid():
		return b
	case b == Absent || !a.Valid():
		return a
	case !b.Valid():
		return b
	}
	total := report.Value{Value: noTotal}
	switch rule {
	case eventtable.MergeSum:
		total.Value = a.Add(b.Value)
	case eventtable.MergeMin, eventtable.MergeMax:
		if total.Value = b.Value; a.Float64() < b.Float64() == (rule == eventtable.MergeMin) {
			total.Value = a.Value
		}
	default:
		return total
	}
	total.Coverage = min(cmp.Or(a.Coverage, b.Coverage), cmp.Or(b.Coverage, a.Coverage))
	return total
}

// Key tells the regions of a run apart.
func Key(region report.Region) string {
	key := strconv.AppendInt(make([]byte, 0, 64), int64(region.Thread), 10)
	for _, name := range region.Path {
		key = append(append(strconv.AppendInt(append(key, ' '), int64(len(name)), 10), ' '), name...)
	}
	return string(key)
}

// Run is the sum of parts that have the same events, such as the processes of a command. Its
// formulas are the caller's to evaluate.
type Run struct {
	report.Run
	rules   []eventtable.Merge
	regions map[string]int
}

// NewRun returns one with no counts.
func NewRun(events []report.Event) *Run {
	r := &Run{regions: map[string]int{}}
	for _, event := range events {
		r.rules = append(r.rules, event.Merge)
	}
	r.Total = &report.Counts{Values: make([]report.Value, len(events))}
	return r
}

// Part says how a run is added.
type Part struct {
	// Positions has the place of each of its values among the events.
	Positions []int
	// Beside says that its calls and times are those of a part that has been added.
	Beside bool
}

// Whole returns the part of a run that has all of r's events.
func (r *Run) Whole(beside bool) Part {
	part := Part{Beside: beside}
	for position := range r.rules {
		part.Positions = append(part.Positions, position)
	}
	return part
}

// Region returns the one that has the path of another, after adding it if need be.
func (r *Run) Region(like report.Region) *report.Region {
	key := Key(like)
	if _, known := r.regions[key]; !known {
		r.regions[key] = len(r.Regions)
		r.Regions = append(r.Regions, report.Region{
			Path: like.Path, Thread: like.Thread,
			Inclusive: report.Counts{Values: make([]report.Value, len(r.rules))}, Exclusive: report.Counts{Values: make([]report.Value, len(r.rules))},
		})
	}
	return &r.Regions[r.regions[key]]
}

func (r *Run) addCounts(to *report.Counts, from report.Counts, part Part) {
	if !part.Beside {
		to.Time += from.Time
	}
	for i, position := range part.Positions {
		to.Values[position] = Values(r.rules[position], to.Values[position], from.Values[i])
	}
}

// Add leaves out samples and spreads, and the values of a region of which no call has ended.
func (r *Run) Add(run report.Run, part Part) {
	if r.Partial = cmp.Or(r.Partial, run.Partial); run.Total != nil {
		r.addCounts(r.Total, *run.Total, part)
	}
	for _, region := range run.Regions {
		sum := r.Region(region)
		if !part.Beside {
			sum.Calls, sum.Unfinished, sum.Overlapped = sum.Calls+region.Calls, sum.Unfinished+region.Unfinished, sum.Overlapped || region.Overlapped
		}
		if region.Calls > 0 {
			r.addCounts(&sum.Inclusive, region.Inclusive, part)
			r.addCounts(&sum.Exclusive, region.Exclusive, part)
		}
	}
	for mark, count := range run.Marks {
		if r.Marks == nil {
			r.Marks = map[string]int64{}
		}
		if !part.Beside {
			r.Marks[mark] += count
		}
	}
}

// Each calls f with the total, for which the region is nil, and with both counts of each region.
func (r *Run) Each(f func(*report.Region, []report.Value)) {
	f(nil, r.Total.Values)
	for i := range r.Regions {
		f(&r.Regions[i], r.Regions[i].Inclusive.Values)
		f(&r.Regions[i], r.Regions[i].Exclusive.Values)
	}
}

// PAPIClock is in the files that PAPI writes. It looks like an event of the CPU, but is a time, and times are not compared.
const PAPIClock = "cycles"

// Comparable spells events alike. Which GPU a program got is chance, if it has one.
func Comparable(events []report.Event) []report.Event {
	names, devices := map[int]eventtable.Name{}, map[int]bool{}
	for i, event := range events {
		if name, err := eventtable.Parse(event.Name); err == nil && event.Name != PAPIClock {
			if names[i] = name; name.Device >= 0 {
				devices[name.Device] = true
			}
		}
	}
	events = slices.Clone(events)
	for i, name := range names {
		if len(devices) == 1 || name.Device == eventtable.CurrentDevice {
			name.Device = eventtable.NoDevice
		}
		events[i].Name = name.String()
	}
	return events
}
