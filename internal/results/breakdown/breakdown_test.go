package breakdown

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	_ "github.com/gopapi/gopapi/internal/base/testenv"
	"github.com/gopapi/gopapi/internal/results/readable"
	"github.com/gopapi/gopapi/report"
)

const timeAt, bytesAt, bandwidthAt = 0, 1, 2

var events = []report.Event{
	{Name: "gpu:::kernel_time:device=0", Unit: "nanoseconds", Merge: eventtable.MergeSum},
	{Name: "gpu:::dram_bytes:device=0", Unit: "bytes", Merge: eventtable.MergeSum},
	{Name: "gpu:::bandwidth:device=0", Unit: "bytes/second", Merge: eventtable.MergeNone, Formula: "$2 / $1 * 1e9"},
	{Name: "cuda:::registers:device=0", Merge: eventtable.MergeMax},
	{Name: "cuda:::hit_rate:stat=pct:device=0", Unit: "percent", Merge: eventtable.MergeNone},
}

// row returns a region with ten calls. The less time it takes on the GPU, the more it takes on the host.
func row(path string, nanoseconds, bytes int64) Row {
	values := report.Values([]component.Value{
		component.Int(nanoseconds), component.Int(bytes), {}, component.Int(32), component.Float(50),
	})
	formulas, _ := report.FormulasOf(events)
	formulas.Evaluate(values)
	counts := report.Counts{Time: time.Second - time.Duration(nanoseconds), Values: values}
	return Row{Region: report.Region{Path: strings.Split(path, "/"), Calls: 10, Inclusive: counts}}
}

func of(by string, rows ...Row) Breakdown {
	return Breakdown{Events: events, By: by, Rows: rows, Runs: 1}
}

func text(b Breakdown, width int) string { return "\n" + strings.Join(b.Lines(width), "\n") + "\n" }

func TestKernelsAreSortedByGPUTimeAndKeepTheirMarks(t *testing.T) {
	graphs, short := row("(graphs)", 1, 5000), row("void lib::fill<float>(float*)", 250_000, 4000)
	graphs.Inclusive.Values[timeAt].Value = component.Invalid("a graph has run")
	graphs.Inclusive.Values[bandwidthAt] = graphs.Inclusive.Values[timeAt]
	short.Inclusive.Values[bandwidthAt].Coverage = 1
	assert.Equal(t, `
kernel       share     GPU time  calls  per call  dram_bytes       bandwidth  registers  hit_rate.pct
axpy         75.0%       750 µs     10   75.0 µs     8.39 MB       11.2 GB/s         32         50.0%
fill<float>  25.0%       250 µs     10   25.0 µs     4.00 kB  [2] ~16.0 MB/s         32         50.0%
(graphs)            [1] invalid     10               5.00 kB     [1] invalid         32         50.0%

[1] a graph has run
[2] an estimate, though every call was counted
The shares leave out the rows that have no time.
`, text(of(byKernel, graphs, short, row("axpy(float*, int)", 750_000, 1<<23)), 0))
}

func TestALoneKernelHasItsWholeName(t *testing.T) {
	const name = "void lib::fill<float>(float*)"
	lone := row(name, 1000, 4000)
	assert.Regexp(t, `\nfill<float> +100.0% `, text(of(byKernel, lone), 0))
	assert.Contains(t, text(of(byKernel, lone), 0), "\n"+name+": 10 calls\n")
	assert.NotContains(t, text(of(byKernel, lone, row("axpy", 1, 1)), 0), name)
}

func TestRangesAreIndentedAndSharesAreOfTheTotal(t *testing.T) {
	b := of(byRange, row("load (cold)", 100, 1), row("step", 800, 6), row("step/forward", 200, 2),
		row("step/backward", 500, 4), row("step/backward/行列", 400, 3))
	b.Total = new(row("", 1000, 8).Inclusive)
	b.Rows[0].Unfinished = 1
	b.Events = events[:2]
	assert.Equal(t, `
range            share  GPU time  calls  per call  host time  dram_bytes
step             80.0%    800 ns     10     80 ns     1.00 s         6 B
  backward       50.0%    500 ns     10     50 ns     1.00 s         4 B
    行列         40.0%    400 ns     10     40 ns     1.00 s         3 B
  forward        20.0%    200 ns     10     20 ns     1.00 s         2 B
load (cold) [1]  10.0%    100 ns     10     10 ns     1.00 s         1 B

[1] 1 call unfinished and not counted
A row includes the rows indented below it.
`, text(b, 0))
	assert.Equal(t, []int{1, 3, 4, 2, 0}, b.Order())
}

func TestTheHostsTimeIsNeverCalledTheGPUs(t *testing.T) {
	b := of(byRange, row("a", 900, 1))
	b.Events = []report.Event{{Name: "perf::PAGE-FAULTS", Merge: eventtable.MergeSum}}
	assert.NotContains(t, text(b, 0), "GPU time")
	assert.Contains(t, text(b, 0), "Count gpu:::kernel_time")
}

func TestTheTimesOfDevicesAreAddedOnceEach(t *testing.T) {
	b := of(byKernel, row("a", 100, 20))
	b.Events = []report.Event{{Name: "gpu:::kernel_time:device=0"}, {Name: "gpu:::kernel_time:device=1"},
		{Name: "cuda:::kernel_time:device=1"}}
	assert.Regexp(t, `\na +100.0% +120 ns `, text(b, 0))
}

// withTail returns maxRows long kernels, and then some more rows.
func withTail(tail ...Row) Breakdown {
	for i := range maxRows {
		tail = append(tail, row(fmt.Sprint("k", i), 1e6, 1))
	}
	return of(byKernel, tail...)
}

func TestTheTailHasOnlyWhatAddsUp(t *testing.T) {
	tail := func(change func(second *Row)) string {
		b := withTail(row("a", 1000, 1000), row("b", 3000, 11000), row("idle", 0, 0))
		change(&b.Rows[1])
		return text(b, 0)
	}
	assert.Regexp(t, `\(3 more\) +0.0% +4.00 µs +30 +133 ns +12.0 kB +3.00 GB/s +- +-\n`, tail(func(*Row) {}))
	assert.Regexp(t, `\(3 more\) .* 12.0 kB +\[1\] ~3.00 GB/s`,
		tail(func(r *Row) { r.Inclusive.Values[bandwidthAt].Coverage = 1 }))
	assert.Regexp(t, `\(3 more\) .* \[1\] invalid +\[1\] invalid +- +-\n\n\[1\] lost\n`,
		tail(func(r *Row) { r.Inclusive.Values[bytesAt].Value = component.Invalid("lost") }))
	assert.Regexp(t, `\(3 more\) .* 12.0 kB +\[1\] invalid +- +-\n\n\[1\] withdrawn\n`,
		tail(func(r *Row) { r.Inclusive.Values[bandwidthAt].Value = component.Invalid("withdrawn") }))
	assert.Regexp(t, `\(3 more\) \[1\] +- +30 +- +- +- +-\n\n\[1\] overlapped`, tail(func(r *Row) { r.Overlapped = true }))
	assert.Regexp(t, `\nb +\[1\] invalid (?s:.*)\(2 more\)`,
		tail(func(r *Row) { r.Inclusive.Values[timeAt].Value = component.Invalid("a graph has run") }))
	assert.NotContains(t, text(withTail(row("a", 1, 1)), 0), "more")
}

func TestRepeatsAreAveraged(t *testing.T) {
	mean := Mean([]Breakdown{
		of(byKernel, row("a", 900, 1000), row("rare", 300, 30)), of(byKernel, row("a", 1000, 2000)),
		of(byKernel, row("a", 1100, 6000)),
	})
	assert.Regexp(t, `\na +90.9% +1.00 µs +10 +100 ns +10.0% +3.00 kB .* 32 +50.0%\n`+
		`rare \[1\] +9.1% +100 ns +3.33 +30 ns +173.2% +10 B +100 MB/s +32 +50.0%\n\n\[1\] missing from 2 of the 3 runs`,
		text(mean, 0))
}

// drawRanges returns nested ranges, of which each has the sums of its children and something of its own.
func drawRanges(t *rapid.T, parent string, depth int) (rows []Row, nanoseconds, bytes int64) {
	for i := range rapid.IntRange(0, 3*depth*depth).Draw(t, "ranges") {
		path := fmt.Sprint(parent, rapid.StringMatching(`[a-z_<>行 ]{0,70}`).Draw(t, "name"), i, ".")
		inner, innerTime, innerBytes := drawRanges(t, path+"/", min(depth-1, 1))
		innerTime += rapid.Int64Range(0, 1e6).Draw(t, "time")
		innerBytes += rapid.Int64Range(0, 1e9).Draw(t, "bytes")
		rows = append(append(rows, row(path, innerTime, innerBytes)), inner...)
		nanoseconds += innerTime
		bytes += innerBytes
	}
	return rows, nanoseconds, bytes
}

func TestAnyTableFitsAndAddsUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, nanoseconds, bytes := drawRanges(t, "", 4)
		b := of(rapid.SampledFrom([]string{byKernel, byRange}).Draw(t, "by"), rows...)
		var shownTime, shownBytes float64
		for _, n := range b.withTails(b.tree()) {
			shownTime += n.time.Float64()
			shownBytes += n.Inclusive.Values[bytesAt].Float64()
			if ratio := n.Inclusive.Values[bandwidthAt]; ratio.Valid() {
				require.InDelta(t, n.Inclusive.Values[bytesAt].Float64(), ratio.Float64()*n.time.Float64()/1e9, 0.1)
			}
		}
		require.Equal(t, []float64{float64(nanoseconds), float64(bytes)}, []float64{shownTime, shownBytes})
		require.Len(t, b.Order(), len(rows))
		width := rapid.IntRange(40, 200).Draw(t, "width")
		for _, line := range b.Lines(width) {
			require.LessOrEqual(t, readable.Width(line), width, line)
		}
	})
}
