package survey

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/internal/base/launchdata"
	_ "github.com/gopapi/gopapi/internal/base/testenv"
	"github.com/gopapi/gopapi/internal/base/value"
	"github.com/gopapi/gopapi/report"
)

const (
	us, ms = time.Microsecond, time.Millisecond
	limit  = 11 * time.Second
	groups = 5
)

var (
	large = Size{Blocks: 4096, ThreadsPerBlock: 256}
	small = Size{Blocks: 64, ThreadsPerBlock: 256}
)

// run is one kernel of a simulated program.
type run struct {
	Key
	time time.Duration
	// waits says that it ends only when the next kernel has been launched.
	waits bool
}

func kernelRun(symbol string, size Size, duration time.Duration) run {
	return run{Key: Key{Symbol: symbol, Size: size}, time: duration}
}

// simulatedGPU fails the test at any call that real hardware would refuse, or that would hang. Its clock has
// the time that the survey has added to the program, and its waits in vain. Records come only with a flush,
// as for a host that is far ahead.
type simulatedGPU struct {
	t      require.TestingT
	survey *Survey
	added  time.Duration
	// queued is the work that no wait has left time for. worked is that which has run during waits in vain.
	queued, worked time.Duration
	passes         Passes
	shared         bool
	// refusal is the error of all that needs the counters.
	refusal error
	// isOld says that PC sampling cannot run beside records.
	isOld bool

	recording, sampling, counting bool
	group                         int
	blocked                       bool
	pending                       []Record
	launching                     []run
	// These count launches by symbol.
	launched, sampled, replayed map[string]int
	// unsampled has the kernels whose first launch was counted. As on an H100, they never get samples.
	unsampled map[string]bool
}

func simulate(t require.TestingT) *simulatedGPU {
	g := &simulatedGPU{
		t: t, passes: Passes{Groups: groups, Replayed: groups},
		launched: map[string]int{}, sampled: map[string]int{}, replayed: map[string]int{},
		unsampled: map[string]bool{},
	}
	g.survey = New(g, Config{
		Budget:         NewBudget(limit, func() time.Time { return time.Time{}.Add(g.added + g.worked) }),
		MemoryIsShared: func() bool { return g.shared },
		Forbids: func(symbol string) string {
			if strings.HasPrefix(symbol, "nccl") {
				return "it is a collective"
			}
			return ""
		},
	})
	return g
}

func (g *simulatedGPU) waitForWork() { require.False(g.t, g.blocked, "this wait would never end") }

func (g *simulatedGPU) Idle(timeout time.Duration) bool {
	if !g.blocked {
		g.queued = 0
		return true
	}
	worked := min(timeout, g.queued)
	g.queued -= worked
	g.worked += worked
	g.added += timeout - worked
	return false
}

func (g *simulatedGPU) MakeWay(bool) bool { return true }

func (g *simulatedGPU) StartRecords() error {
	require.False(g.t, g.recording || g.counting || g.sampling)
	g.recording = true
	return nil
}

func (g *simulatedGPU) StopRecords() {
	require.True(g.t, g.recording)
	require.Empty(g.t, g.pending, "records would be lost")
	g.recording = false
}

func (g *simulatedGPU) Records(flush bool) (records []Record) {
	require.True(g.t, g.recording)
	if flush {
		g.waitForWork()
		records, g.pending = g.pending, nil
	}
	return records
}

func (g *simulatedGPU) StartSampling() error {
	require.False(g.t, g.sampling || g.counting)
	g.waitForWork()
	if g.isOld && g.recording {
		return component.ErrConflict
	}
	if g.refusal == nil {
		g.added += 350 * ms
		g.sampling = true
	}
	return g.refusal
}

func (g *simulatedGPU) StopSampling() {
	require.True(g.t, g.sampling)
	g.waitForWork()
	g.sampling = false
}

func (g *simulatedGPU) Limits() launchdata.GPU  { return launchdata.GPU{SMs: 132, ThreadsPerSM: 2048} }
func (g *simulatedGPU) Passes() (Passes, error) { return g.passes, nil }

func (g *simulatedGPU) Begin(group int) error {
	require.False(g.t, g.recording || g.sampling)
	require.False(g.t, group == AllGroups && (g.shared || g.passes.Replayed == 0))
	g.waitForWork()
	if g.refusal != nil {
		return g.refusal
	}
	if !g.counting || group != g.group {
		g.added += 300 * ms
	}
	g.counting = true
	g.group = group
	return nil
}

func (g *simulatedGPU) End() (all []Counted, err error) {
	g.waitForWork()
	for _, r := range g.launching {
		counted := Counted{Time: r.time, Values: map[string]report.Value{}}
		for group := range groups {
			if g.group == AllGroups || g.group == group {
				// The value says which launch was counted.
				counted.Values[fmt.Sprint(group)] = report.Value{Value: value.Int(int64(g.launched[r.Symbol]))}
				g.added += 13*ms + r.time
			}
		}
		g.replayed[r.Symbol]++
		g.unsampled[r.Symbol] = g.unsampled[r.Symbol] || g.launched[r.Symbol] == 1
		all = append(all, counted)
	}
	return all, nil
}

func (g *simulatedGPU) Release() {
	g.waitForWork()
	g.counting = false
}

func (g *simulatedGPU) call(launch Launch, runs ...run) {
	step := g.survey.Before(launch)
	require.False(g.t, launch.IsGraph && g.counting, "a graph must not meet the counters")
	g.launching = runs
	for _, r := range runs {
		g.launched[r.Symbol]++
		g.blocked = r.waits
		g.queued += r.time
		if g.recording {
			g.pending = append(g.pending, Record{Key: r.Key, Time: r.time, InGraph: launch.IsGraph})
		}
		if g.sampling && !g.unsampled[r.Symbol] {
			g.sampled[r.Symbol]++
		}
	}
	g.survey.After(step, false)
}

func (g *simulatedGPU) launch(times int, runs ...run) {
	for range times {
		for _, r := range runs {
			g.call(Launch{Key: r.Key}, r)
		}
	}
}

func (g *simulatedGPU) launchGraph(times int, runs ...run) {
	g.survey.Watch()
	for range times {
		g.call(Launch{IsGraph: true, Graph: 1}, runs...)
	}
}

// finish checks what holds for every program, and returns the first size of each kernel.
func (g *simulatedGPU) finish() map[string]*Kernel {
	g.blocked = false
	g.survey.Stop()
	require.False(g.t, g.recording || g.sampling || g.counting)
	require.LessOrEqual(g.t, g.added, limit+200*ms) // the budget grows by 1% of the time
	bySymbol := map[string]*Kernel{}
	calls := map[string]int{}
	for _, k := range g.survey.Findings().Kernels {
		calls[k.Symbol] += int(k.Calls())
		require.True(g.t, len(k.Counters) == groups || k.NoCounters != "", "%s does not say what it lacks", k.Symbol)
		if bySymbol[k.Symbol] == nil {
			bySymbol[k.Symbol] = &k
		}
	}
	require.Equal(g.t, g.launched, calls)
	return bySymbol
}

func TestAKernelThatIsLaunchedOnceIsSampled(t *testing.T) {
	g := simulate(t)
	g.launch(1, kernelRun("large", large, ms))
	assert.Equal(t, onlyOnce, g.finish()["large"].NoCounters)
	assert.Equal(t, 1, g.sampled["large"])
}

func TestAFirstLaunchIsCountedOnRequestIfItCannotWaitForOthers(t *testing.T) {
	g := simulate(t)
	g.survey.CountsFirst = true
	g.launch(1, kernelRun("large", large, ms), kernelRun("small", small, ms))
	kernels := g.finish()
	assert.Len(t, kernels["large"].Counters, groups)
	assert.Equal(t, ms, kernels["large"].Total())
	assert.Contains(t, kernels["large"].NoSamples, "--count-first")
	assert.Equal(t, notAgain, kernels["small"].NoCounters)
	assert.Equal(t, map[string]int{"small": 1}, g.sampled)
}

func TestAKernelThatIsLaunchedTwiceIsCountedAndSampled(t *testing.T) {
	for _, size := range []Size{large, small} {
		g := simulate(t)
		g.launch(2, kernelRun("k", size, 50*us))
		assert.Len(t, g.finish()["k"].Counters, groups)
		assert.Equal(t, 1, g.sampled["k"])
	}
}

func TestEachPhaseIsCountedAndSampled(t *testing.T) {
	g := simulate(t)
	for phase := range 10 {
		g.launch(100, kernelRun(fmt.Sprint("phase", phase), large, 200*us))
	}
	for symbol, k := range g.finish() {
		assert.Len(t, k.Counters, groups, symbol)
		assert.GreaterOrEqual(t, g.sampled[symbol], 10, symbol)
		assert.Equal(t, 20*ms, k.Total(), symbol)
	}
}

// launchesCounted returns the numbers of those that gave the first group, and the second.
func launchesCounted(k *Kernel) []float64 {
	return []float64{k.Counters["0"].Float64(), k.Counters["1"].Float64()}
}

func TestAWarmLaunchGivesTheFirstGroupWithNoReplay(t *testing.T) {
	g := simulate(t)
	g.launch(1000, kernelRun("k", large, ms))
	assert.Equal(t, []float64{warmLaunch, 2}, launchesCounted(g.finish()["k"]))
	assert.Equal(t, 2, g.replayed["k"])
	assert.Less(t, g.sampled["k"], 300, "sampling stops when there is enough")
}

func TestAKernelWhoseTimeHasChangedIsReplayedAgain(t *testing.T) {
	g := simulate(t)
	g.launch(2, kernelRun("k", large, 2*ms))
	g.launch(100, kernelRun("k", large, ms))
	k := g.finish()["k"]
	assert.Equal(t, []float64{warmLaunch + 2, warmLaunch + 1}, launchesCounted(k))
	assert.Equal(t, ms, k.CountedTime)
}

func TestRecountsOfOtherWorkAreDropped(t *testing.T) {
	g := simulate(t)
	g.launch(warmLaunch-1, kernelRun("k", large, ms))
	for i := range 20 {
		g.launch(1, kernelRun("k", large, time.Duration(2+i)*ms))
	}
	k := g.finish()["k"]
	assert.Equal(t, []float64{warmLaunch + 1, warmLaunch + 1}, launchesCounted(k))
	assert.Equal(t, 3+maxRecounts, g.replayed["k"])
	assert.Empty(t, k.NoCounters)
}

func TestEachSizeThatMattersIsCounted(t *testing.T) {
	g := simulate(t)
	g.launch(50, kernelRun("k", small, 100*us), kernelRun("k", Size{Blocks: 32, ThreadsPerBlock: 64}, 200*us),
		kernelRun("k", large, 150*us), kernelRun("k", Size{Blocks: 1, ThreadsPerBlock: 32}, 6*us))
	g.finish()
	var counted []int
	for _, k := range g.survey.Findings().Kernels {
		counted = append(counted, len(k.Counters))
	}
	assert.Equal(t, []int{groups, groups, groups, 0}, counted)
}

func TestAKernelWhoseSizesNeverRepeatIsCounted(t *testing.T) {
	g := simulate(t)
	for blocks := range uint64(maxSizes) {
		g.launch(1, kernelRun("k", Size{Blocks: 300 - blocks, ThreadsPerBlock: 32}, 100*us))
	}
	g.finish()
	assert.Equal(t, 1, g.replayed["k"])
}

// trainingStep is shaped like a step of a transformer: four layers forward, four backward, and an optimiser.
func trainingStep() (step []run) {
	add := func(part string, layers, kernels int) {
		for range layers {
			for i := range kernels {
				size, duration := large, time.Duration(3+i*i%17)*us
				if i%4 == 1 {
					size, duration = small, 90*us
				}
				step = append(step, kernelRun(fmt.Sprint(part, i), size, duration))
			}
		}
	}
	add("forward", 4, 24)
	add("loss", 1, 8)
	add("backward", 4, 42)
	add("optimiser", 7, 1)
	return step
}

func TestTrainingFitsTheBudget(t *testing.T) {
	for name, program := range map[string]func(g *simulatedGPU){
		"eager": func(g *simulatedGPU) { g.launch(33, trainingStep()...) },
		"graph": func(g *simulatedGPU) {
			g.launch(3, trainingStep()...)
			g.launchGraph(30, trainingStep()...)
		},
	} {
		g := simulate(t)
		program(g)
		for symbol, k := range g.finish() {
			if k.Mean() == 90*us && k.Calls() > 100 {
				assert.Len(t, k.Counters, groups, "%s: %s: %s", name, symbol, k.NoCounters)
				assert.Positive(t, g.sampled[symbol], "%s: %s", name, symbol)
			}
		}
	}
}

func TestTheKernelsOfAGraphAreSampledAndNotCounted(t *testing.T) {
	g := simulate(t)
	g.launchGraph(5, kernelRun("a", small, ms), kernelRun("b", large, ms))
	assert.Equal(t, inGraph, g.finish()["b"].NoCounters)
	assert.Empty(t, g.replayed)
	assert.Equal(t, 5, g.sampled["b"])
}

func TestTheCountersAreReleasedBeforeAGraph(t *testing.T) {
	g := simulate(t)
	for phase := range 6 {
		g.call(Launch{IsGraph: true, Graph: 1}, kernelRun("node", small, 10*us))
		g.launch(2, kernelRun(fmt.Sprint("phase", phase), large, 100*us))
	}
	assert.Len(t, g.finish()["phase5"].Counters, groups)
}

func TestSharedMemoryIsNeverRestored(t *testing.T) {
	g := simulate(t)
	g.shared = true
	g.launch(20, kernelRun("a", large, ms), kernelRun("nccl", small, ms), kernelRun("b", small, ms))
	kernels := g.finish()
	assert.Len(t, kernels["a"].Counters, groups)
	assert.Len(t, kernels["b"].Counters, groups)
	assert.Equal(t, "it is a collective", kernels["nccl"].NoCounters)
	assert.Zero(t, g.replayed["nccl"])
}

func TestKernelsThatWaitForOthersAreNotWaitedFor(t *testing.T) {
	waiter := run{Key: Key{Symbol: "waiter", Size: small}, time: ms, waits: true}
	g := simulate(t)
	g.launch(1, kernelRun("waiter", small, 2*us)) // its partner has been there already
	g.launch(50, waiter, kernelRun("partner", large, ms), kernelRun("other", large, ms))
	kernels := g.finish()
	assert.Nil(t, kernels["waiter"].Counters)
	assert.Len(t, kernels["other"].Counters, groups)
}

func TestAKernelThatFirstRunsBehindAWaitingOneIsCountedLater(t *testing.T) {
	g := simulate(t)
	g.blocked = true
	g.launch(4, kernelRun("k", small, ms))
	assert.Len(t, g.finish()["k"].Counters, groups)
}

func TestAnOldLibrarySamplesWhileRecordsAreOff(t *testing.T) {
	g := simulate(t)
	g.isOld = true
	g.launch(1000, kernelRun("a", small, 100*us), kernelRun("b", large, 100*us))
	for symbol, k := range g.finish() {
		assert.Len(t, k.Counters, groups, symbol)
		assert.GreaterOrEqual(t, g.sampled[symbol], 30, symbol)
		assert.Greater(t, k.Timed, int64(800), symbol)
	}
}

func TestWithNoPrivilegeKernelsAreStillTimed(t *testing.T) {
	g := simulate(t)
	g.refusal = errors.New("no privilege")
	g.launch(20, kernelRun("k", large, ms))
	k := g.finish()["k"]
	want := Kernel{Key: k.Key, Timed: 20, Time: 20 * ms, NoCounters: "no privilege", NoSamples: "no privilege"}
	assert.Equal(t, want, *k)
}

func TestWhatTheBudgetLeavesOutIsSaid(t *testing.T) {
	g := simulate(t)
	g.launch(5, kernelRun("long", small, 2*time.Second))
	k := g.finish()["long"]
	assert.Equal(t, notAllGiven, k.NoCounters)
}

// The simulated GPU and finish have the properties.
func TestAnyProgramEndsWithinTheBudgetAndHasAllItsLaunches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := simulate(t)
		g.shared = rapid.Bool().Draw(t, "shared")
		g.isOld = rapid.Bool().Draw(t, "old")
		anyRun := rapid.Custom(func(t *rapid.T) run {
			number := rapid.IntRange(0, 40).Draw(t, "kernel")
			r := kernelRun(fmt.Sprint("k", number), []Size{large, small}[number%2], time.Duration(1+number*number)*us)
			r.waits = number%10 == 9
			return r
		})
		for range rapid.IntRange(1, 12).Draw(t, "phases") {
			g.launch(rapid.IntRange(1, 20).Draw(t, "times"), rapid.SliceOfN(anyRun, 1, 10).Draw(t, "runs")...)
			if rapid.Bool().Draw(t, "yields") && g.survey.Yield(true) {
				require.False(t, g.recording || g.counting)
			}
		}
		g.finish()
	})
}
