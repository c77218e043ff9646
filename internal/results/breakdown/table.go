package breakdown

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/base/value"
	"github.com/gopapi/gopapi/internal/results/merge"
	"github.com/gopapi/gopapi/internal/results/printable"
	"github.com/gopapi/gopapi/internal/results/readable"
	"github.com/gopapi/gopapi/report"
)

// The column of names has between these many cells.
const narrowestNames, widestNames = 24, 60

// Lines returns the table and its footnotes, for a terminal of so many cells. A width of 0 is no limit.
func (b Breakdown) Lines(width int) []string {
	roots := b.tree()
	t := &table{Breakdown: b, clock: b.clock()}
	t.whole = t.wholeTime(roots)
	walk(b.withTails(roots), func(n *node) { t.nodes = append(t.nodes, n) })
	t.text.Rows = make([][]string, len(t.nodes))

	t.add(readable.Column{Heading: t.rowKind(), Key: true}, func(*node) string { return "" })
	t.addTimes()
	t.addEvents()
	t.fillNames(t.namesWidth(width))
	t.addRemarks()
	lines := t.text.Lines(width)
	for _, note := range t.notes.lines() {
		lines = append(lines, readable.Wrap(note, width)...)
	}
	return lines
}

// table is a Breakdown while it is turned into text.
type table struct {
	Breakdown
	clock clock
	// whole is the time that the shares are of.
	whole float64
	// nodes has one for each line.
	nodes []*node
	text  readable.Table
	notes footnotes
}

func (t *table) rowKind() string {
	if t.By == "" {
		return "region"
	}
	return t.By
}

// wholeTime is the total's time where ranges may overlap or leave gaps, and else the sum of the rows.
func (t *table) wholeTime(roots []*node) (sum float64) {
	if t.By != byKernel && t.Total != nil {
		if total := t.clock.timeOf(*t.Total); total.Valid() {
			return total.Float64()
		}
	}
	for _, n := range roots {
		switch {
		case n.standsApart():
		case n.time.Valid():
			sum += n.time.Float64()
		default:
			t.notes.remark("The shares leave out the rows that have no time.")
		}
	}
	return sum
}

func (t *table) add(column readable.Column, cell func(*node) string) {
	t.text.Columns = append(t.text.Columns, column)
	for i, n := range t.nodes {
		t.text.Rows[i] = append(t.text.Rows[i], cell(n))
	}
}

func (t *table) addNumbers(heading string, cell func(*node) string) {
	t.add(readable.Column{Heading: heading, Right: true}, cell)
}

// addValues adds a column of values. A mark that all its numbers have is told once, and others by a footnote.
func (t *table) addValues(heading, unit string, valueOf func(*node) report.Value) {
	var marks []string
	for _, n := range t.nodes {
		if v := valueOf(n); v.Valid() {
			marks = append(marks, printable.Note(v))
		}
	}
	areAlike := len(slices.Compact(marks)) == 1
	if areAlike && marks[0] != "" {
		t.notes.ofColumn(heading, marks[0])
	}
	t.addNumbers(heading, func(n *node) string {
		v := valueOf(n)
		switch {
		case !merge.Applies(v):
			return "-"
		case v.Status() == value.Grouped:
			t.notes.remark("(together): the samples cannot tell these apart, so only their joint row has the counts.")
			return readable.Value(v, unit)
		case v.Valid() && areAlike:
			return readable.Value(v, unit)
		default:
			return strings.TrimSpace(t.notes.marker(printable.Note(v)) + " " + readable.Value(v, unit))
		}
	})
}

func (t *table) addTimes() {
	t.addNumbers("share", func(n *node) string {
		if n.isIdle() || t.whole <= 0 {
			return ""
		}
		return printable.Percent(divided(n.time, t.whole))
	})
	heading := "GPU time"
	if !t.clock.isOfGPU() {
		heading = "time"
		t.notes.remark("A range's time is the host's. Count gpu:::kernel_time to sort by the GPU's.")
	}
	t.addValues(heading, "nanoseconds", func(n *node) report.Value {
		if n.isIdle() {
			return noTotal
		}
		return n.time
	})
	t.addNumbers("calls", func(n *node) string {
		switch runs := int64(t.Runs); {
		case n.Outside:
			return ""
		case n.Calls%runs == 0:
			return fmt.Sprint(n.Calls / runs)
		default:
			return strconv.FormatFloat(t.callsOf(n), 'f', 2, 64)
		}
	})
	t.addNumbers("per call", func(n *node) string {
		if n.Calls == 0 || !n.time.Valid() {
			return ""
		}
		return readable.Value(divided(n.time, t.callsOf(n)), "nanoseconds")
	})
	if t.Runs > 1 {
		t.addNumbers("varies", func(n *node) string { return printable.Percent(n.Variation) })
	}
	if t.Ranks > 1 {
		t.addNumbers("imbalance", func(n *node) string { return printable.Percent(n.Imbalance) })
	}
	if slices.ContainsFunc(t.nodes, func(n *node) bool { return n.Outliers != nil }) {
		t.addNumbers("outlying ranks", func(n *node) string { return strings.Trim(fmt.Sprint(n.Outliers), "[]") })
	}
	if t.By == byRange && t.clock.isOfGPU() {
		t.addValues("host time", "nanoseconds", func(n *node) report.Value {
			if n.Outside || merge.IsJoint(n.Region) || n.time == noTotal {
				return noTotal
			}
			return report.Value{Value: component.Int(int64(n.Inclusive.Time))}
		})
	}
}

func (t *table) callsOf(n *node) float64 { return float64(n.Calls) / float64(t.Runs) }

// addEvents adds the events that some row has, and that do not repeat the time or the calls.
func (t *table) addEvents() {
	var names []string
	for _, event := range t.Events {
		if !event.Operand {
			names = append(names, event.Name)
		}
	}
	headings := readable.EventNames(names)
	for i, event := range t.Events {
		if !t.needsColumn(i) {
			continue
		}
		heading := headings[slices.Index(names, event.Name)]
		hasNoTotal := event.Merge == eventtable.MergeGauge || event.Merge == eventtable.MergeNone && event.Formula == ""
		if t.Ranks > 1 && hasNoTotal {
			t.notes.ofColumn(heading, "the mean over the ranks")
		}
		t.addValues(heading, event.Unit, func(n *node) report.Value { return n.Inclusive.Values[i] })
	}
}

func (t *table) needsColumn(event int) bool {
	hasValue := func(n *node) bool { return n.hidden == 0 && merge.Applies(n.Inclusive.Values[event]) }
	return !t.Events[event].Operand && slices.ContainsFunc(t.nodes, hasValue) && !t.repeatsAColumn(event)
}

func (t *table) repeatsAColumn(event int) bool {
	if slices.Equal(t.clock.events, []int{event}) {
		return true
	}
	differsFromCalls := func(n *node) bool {
		v := n.Inclusive.Values[event]
		isCopyOrIdle := t.Sampled && v.Float64() == 0
		return !isCopyOrIdle && (v.Float64() != t.callsOf(n) || v.Estimated())
	}
	return t.By == byKernel && slices.Equal(positionsOf(t.Events, "kernels"), []int{event}) &&
		!slices.ContainsFunc(t.nodes, differsFromCalls)
}

// namesWidth gives the names what the other columns leave. If that is too little, the table takes several blocks
// anyway, and they get two fifths of each.
func (t *table) namesWidth(width int) int {
	if width == 0 {
		return widestNames
	}
	left := width - t.text.LeastWidth() + readable.Width(t.rowKind())
	if left < narrowestNames {
		left = width * 2 / 5
	}
	return min(left, widestNames)
}

// addRemarks adds what holds for the whole table.
func (t *table) addRemarks() {
	// Filters match whole names, which a table has no room for. A kernel by itself can have a line for its name.
	if t.By == byKernel && len(t.nodes) == 1 && t.Runs == 1 {
		lone := t.nodes[0]
		t.notes.remark(lone.name() + ": " + printable.Calls(lone.Calls, 0, false))
	}
	if t.Ranks > 1 {
		t.notes.remark(fmt.Sprintf("Times, calls and counts are sums over the %d ranks. "+
			"The imbalance is how far the slowest lies above the mean.", t.Ranks))
	}
	if t.Runs > 1 {
		t.notes.remark(fmt.Sprintf("Each number is the mean of %d runs. "+
			"The time varies between them by the standard deviation shown.", t.Runs))
	}
	for i, n := range t.nodes {
		if n.hidden > 0 {
			t.notes.remark("--exact shows every row, with whole names and all digits.")
		}
		if n.hidden > 0 && slices.Contains(t.text.Rows[i], "-") {
			t.notes.remark("A sum of rows has - for what does not add up.")
		}
		if n.parent != nil && !merge.IsJoint(n.parent.Region) {
			t.notes.remark("A row includes the rows indented below it.")
		}
	}
}
