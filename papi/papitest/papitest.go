// Package papitest turns counts into regression tests.
//
//	func TestAxpy(t *testing.T) {
//		papitest.UseGPU(t, 0)
//		m := papitest.Measure(t, launchAxpy, "cuda:::smsp__inst_executed.sum", "cuda:::dram__bytes_read.sum")
//		m.MatchesBaseline()
//	}
//
// `go test -papitest.update`, or GOPAPI_UPDATE_BASELINES=1, writes the baselines. Where
// the hardware is missing a test skips, unless GOPAPI_REQUIRE_HARDWARE=1 makes it fail.
//
// It may import papi, internal/tool/regression, and any layer below except native and the components.
package papitest

import (
	"cmp"
	"fmt"
	"runtime"
	"testing"

	"github.com/gopapi/gopapi/internal/results/compare"
	"github.com/gopapi/gopapi/internal/tool/regression"
	"github.com/gopapi/gopapi/papi"
)

// Direction says which change of a count is a regression.
type Direction = compare.Direction

// The directions.
const (
	// MoreIsWorse fails a count that has grown, as suits bytes and instructions.
	MoreIsWorse = compare.MoreIsWorse
	// LessIsWorse fails a count that has shrunk, as suits hit rates.
	LessIsWorse = compare.LessIsWorse
	// AnyChangeIsBad fails a change in either direction.
	AnyChangeIsBad = compare.AnyChangeIsBad
	// NeverWorse lets no change of the count fail a test.
	NeverWorse = compare.NeverWorse
)

// Config has the choices of a measurement. The zero value suits most tests.
type Config struct {
	// Runs is how often each event is counted. The default is 10.
	Runs int
	// Warmups is how often the work runs first, uncounted. The default is 1; a negative number is none.
	Warmups int
	// Prepare runs before each call of the work, and is not counted.
	Prepare func() error
	// FlushCache empties the GPU's L2 cache before each call, which makes memory traffic repeatable.
	FlushCache bool

	// MinChange is the smallest share by which a noisy count must differ from its baseline
	// to matter. The default is 0.02, and 0.05 for the time of kernels.
	MinChange float64
	// Tolerance has, by event, the share by which a count may differ from its baseline, be it
	// noisy or not. Here and in Worse, a qualifier that a name leaves out matches any.
	Tolerance map[string]float64
	// Worse overrules, by event, which change is a regression.
	Worse map[string]Direction
}

// Measure counts any list of events over a function, which must do the same every time. It
// runs on the calling thread, and need not wait for its kernels. A failure of the function
// or of counting ends the test, and so do hardware counters of a GPU on which no kernel ran.
func Measure(t testing.TB, work func() error, events ...string) *Measurement {
	t.Helper()
	return Config{}.Measure(t, work, events...)
}

// Measure is like the function [Measure], with c's choices.
func (c Config) Measure(t testing.TB, work func() error, events ...string) *Measurement {
	t.Helper()
	if work == nil || len(events) == 0 {
		t.Fatal("papitest: Measure needs a function and at least one event")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	plan, err := regression.NewPlan(events)
	endOn(t, err)
	for _, note := range plan.Notes {
		t.Logf("papitest: %s", note)
	}
	for _, device := range plan.Devices() {
		release, err := acquireGPU(t, device.UUID)
		endOn(t, err)
		defer release()
	}
	counts, err := plan.NewCounts(c.count(t, work, plan.Counted()))
	endOn(t, err)
	return &Measurement{t: t, config: c, counts: counts}
}

// count warms up, and returns the values of each run.
func (c Config) count(t testing.TB, work func() error, events []string) [][]papi.Value {
	t.Helper()
	work = neverSkipping(work)
	replay := papi.ReplayConfig{Prepare: neverSkipping(c.Prepare), FlushCache: c.FlushCache}
	for range cmp.Or(c.Warmups, 1) {
		endOn(t, replay.Prepare())
		endOn(t, work())
	}
	runs, err := replay.Repeat(cmp.Or(c.Runs, 10), events, work)
	endOn(t, err)
	return runs
}

// neverSkipping wraps a function of the test's, which may be nil. It hides the cause of the function's
// error, so that endOn fails the test even if that cause is missing hardware.
func neverSkipping(f func() error) func() error {
	return func() error {
		if f == nil {
			return nil
		}
		if err := f(); err != nil {
			return fmt.Errorf("the test's function failed: %v", err) //nolint:errorlint // See above.
		}
		return nil
	}
}
