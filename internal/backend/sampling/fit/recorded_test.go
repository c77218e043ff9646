package fit

import (
	"bufio"
	"compress/gzip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
)

var recordings = flag.String("recordings", "testdata/*.gz", "a pattern of files for TestRecordings")

// recordingFile is a recording as it is stored: gzipped text with one of these items on each line.
// Times are nanoseconds, and each kernel is a row.
//
//	# COMMENT
//	events NAME...
//	timer                                the samples are on the launches' clock
//	kernel NUMBER NAME
//	sample START END COUNT...
//	launch START END KERNEL SIZE STREAM
//	next GAP LENGTH KERNEL SIZE          a launch that starts so long after the last one's end, which packs better
//	truth KERNEL LAUNCHES COUNT...       the sums over so many launches, from another run
type recordingFile struct {
	recording
	events  []string
	kernels map[int]string
}

func readRecording(t *testing.T, path string) *recordingFile {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	text, err := gzip.NewReader(file)
	require.NoError(t, err)

	r := &recordingFile{recording: recording{truth: map[int][]float64{}}, kernels: map[int]string{}}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		require.NoError(t, r.parseLine(lines.Text()), lines.Text())
	}
	require.NoError(t, lines.Err())

	slices.SortFunc(r.launches, compareLaunches)
	launches := map[int]float64{}
	for _, launch := range r.launches {
		launches[launch.Row]++
	}
	for row, perLaunch := range r.truth {
		for event := range perLaunch {
			perLaunch[event] *= launches[row]
		}
	}
	return r
}

// parseLine leaves the truth as the counts of one launch.
func (r *recordingFile) parseLine(line string) (err error) {
	item, rest, _ := strings.Cut(line, " ")
	counts := make([]float64, len(r.events))
	scan := func(fields ...any) {
		for i := range counts {
			fields = append(fields, &counts[i])
		}
		_, err = fmt.Sscan(rest, fields...)
	}
	switch item {
	case "#", "":
	case "events":
		r.setEvents(strings.Fields(rest))
	case "timer":
		r.sameClock = true
	case "kernel":
		var kernel int
		_, err = fmt.Sscan(rest, &kernel)
		_, r.kernels[kernel], _ = strings.Cut(rest, " ")
	case "sample":
		var when span
		scan(&when.start, &when.end)
		r.samples.add(when, counts)
	case "launch", "next":
		var launch Launch
		_, err = fmt.Sscan(rest, &launch.Start, &launch.End, &launch.Kernel, &launch.Size)
		launch.Row = launch.Kernel
		if item == "next" {
			if len(r.launches) > 0 {
				launch.Start += r.launches[len(r.launches)-1].End
			}
			launch.End += launch.Start
		}
		r.launches = append(r.launches, launch)
	case "truth":
		var kernel, launches int
		scan(&kernel, &launches)
		for event := range counts {
			counts[event] /= float64(launches)
		}
		r.truth[kernel] = counts
	default:
		err = fmt.Errorf("unknown item %q", item)
	}
	return err
}

func (r *recordingFile) setEvents(names []string) {
	r.events, r.samples.events = names, len(names)
	for event, name := range names {
		if strings.Contains(name, "_cycles_elapsed") {
			r.clocks = append(r.clocks, event)
		} else if strings.Contains(name, "sm__cycles_active") {
			r.pilots = append(r.pilots, event)
		}
	}
}

// judgedRows returns the main rows that have a truth.
func (r *recordingFile) judgedRows() []int {
	return slices.DeleteFunc(r.mainRows(), func(row int) bool { return r.truth[row] == nil })
}

// limits are relative errors: that of the median kernel, that of the worst, and the median standard error.
type limits struct{ median, worst, width float64 }

// limitsOf returns limits that are tighter than the targets, except where a recording is known to miss those.
func limitsOf(path string, tensor bool) limits {
	switch {
	case tensor && filepath.Base(path) == "sizes-stat.txt.gz":
		return limits{median: 0.01, worst: 0.30, width: 0.04} // That is sum, which has 0.4% of the tensor cycles.
	case tensor:
		return limits{median: 0.01, worst: 0.05, width: 0.04}
	case filepath.Base(path) == "streams-600us.txt.gz":
		return limits{median: 0.05, worst: 0.07, width: 0.08} // Both streams are busy all the time.
	case filepath.Base(path) == "transformer-graph-stat.txt.gz":
		return limits{median: 0.02, worst: 0.08, width: 0.045}
	}
	return limits{median: 0.02, worst: 0.07, width: 0.045}
}

// TestRecordings holds tensor cycles and bytes read to their limits, and logs the estimates of every fitted event.
func TestRecordings(t *testing.T) {
	paths, err := filepath.Glob(*recordings)
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no file matches %s", *recordings)

	// One recording has too few kernels for its coverage to be judged.
	var all accuracy
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			r := readRecording(t, path)
			f := r.fit()
			result := f.Result()
			rows := r.judgedRows()
			require.NotEmpty(t, rows, "no kernel that takes much time has a truth")
			t.Logf("%d samples, %d launches, groups %v", r.samples.len(), len(r.launches), result.Groups)
			for _, event := range eventsWith(f.divider.roles, fitted) {
				name := r.events[event]
				for _, row := range rows {
					estimate := result.Estimate(row)[event]
					t.Logf("%s: %.4g ± %.2g for %.4g: %.60s",
						name, estimate.Value, estimate.StdErr, r.truth[row][event], r.kernels[row])
				}
				var a accuracy
				a.add(&r.recording, result, event, rows)
				a.log(t, name)
				// An event that none of these kernels counts would only flatter the coverage.
				if len(a.errors) == 0 {
					continue
				}
				all.add(&r.recording, result, event, rows)
				tensor := strings.Contains(name, "tensor_cycles")
				if tensor || strings.Contains(name, "dram__bytes_read") {
					most := limitsOf(path, tensor)
					assert.LessOrEqual(t, a.median(), most.median, name)
					assert.LessOrEqual(t, a.worst(), most.worst, name)
					assert.LessOrEqual(t, a.width(), most.width, name)
				}
			}
		})
	}
	all.log(t, "all events")
	require.GreaterOrEqual(t, all.coverage(), 0.9)
}

// lead puts idle samples before the others. Some count work that has no record, as the making of a context does.
func (r *recording) lead(idle int) {
	const length = 450 * microsecond
	led := samples{events: r.samples.events}
	for i := range idle {
		start := r.samples.spans[0].start - int64(idle-i)*length
		count := 1000.0
		if i%40 == 0 {
			count = 2e6
		}
		led.add(span{start, start + length}, slices.Repeat([]float64{count}, led.events))
	}
	r.samples = samples{led.events, append(led.spans, r.samples.spans...), append(led.counts, r.samples.counts...)}
}

// A short loop fits many wrong offsets fairly well, and each gives counts that are off by tens of percent.
func TestTheOffsetOfARecordedLoopIsFoundFromAfar(t *testing.T) {
	for _, c := range []struct {
		file         string
		offset, idle int64
	}{
		{"solver-graph-trigger", -900, 0}, {"solver-graph-trigger", -250, 600}, {"solver-graph-trigger", 33, 1010},
		{"solver-graph-trigger", 400, 300}, {"solver-eager-400us", 0, 1500}, {"solver-eager-400us", 250, 490},
	} {
		r := readRecording(t, "testdata/"+c.file+".txt.gz")
		r.lead(int(c.idle))
		for i, s := range r.samples.spans {
			r.samples.spans[i] = span{s.start + c.offset*microsecond, s.end + c.offset*microsecond}
		}
		var a accuracy
		a.add(&r.recording, r.fit().Result(), bytesRead, r.mainRows())
		assert.Less(t, a.worst(), 0.04, "%v", c)
		assert.Equal(t, a.rows, a.covered, "%v", c)
	}
}

// The smallest kernels that are judged have 0.2 to 0.4% of the tensor cycles, so they show any leak from the others.
func TestAFewBadSamplesDoNotSpoilTheSmallRates(t *testing.T) {
	for name, spoil := range map[string]func(*samples){
		"counts come a sample late": func(s *samples) {
			for i := 100; i < s.len()-1; i += 300 {
				floats.Add(s.countsOf(i+1), s.countsOf(i))
				clear(s.countsOf(i))
			}
		},
		"the clock is off for a while": func(s *samples) {
			for i := range s.len() / 20 {
				s.spans[i].end -= 25 * microsecond
				s.spans[i+1].start -= 25 * microsecond
			}
		},
	} {
		for _, file := range []string{"sizes-600us", "transformer-eager-600us"} {
			t.Run(name+"/"+file, func(t *testing.T) {
				r := readRecording(t, "testdata/"+file+".txt.gz")
				spoil(&r.samples)
				var a accuracy
				a.add(&r.recording, r.fit().Result(), tensorCycles, r.judgedRows())
				a.log(t, "tensor cycles")
				assert.LessOrEqual(t, a.worst(), 0.10)
				assert.Equal(t, a.rows, a.covered)
			})
		}
	}
}

// Two kernels of 1 ms take turns, so an offset of 1 ms fits as well as none, and swaps their counts.
func TestMistimedSamplesDoNotSwapTwoKernels(t *testing.T) {
	result := readRecording(t, "testdata/simulated/mistimed.txt.gz").fit().Result()
	assert.InEpsilon(t, 5.7e6, result.Estimate(0)[0].Value, 0.05)
	assert.InEpsilon(t, 15.3e6, result.Estimate(1)[0].Value, 0.05)
}
