package inject

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// fakeSkipper knows one kernel, which is eligible.
type fakeSkipper struct {
	Skipper
	limit, skipped int64
	// A skipped launch is under way until pendingUntil.
	pendingUntil time.Time
}

func (f *fakeSkipper) Pending() int {
	if time.Now().Before(f.pendingUntil) {
		return 1
	}
	return 0
}

func (f *fakeSkipper) Start(limit int64) { f.limit = limit }

func (f *fakeSkipper) Stop() int64 {
	skipped := f.skipped
	*f = fakeSkipper{}
	return skipped
}

func (f *fakeSkipper) takesLaunch() bool {
	if f.skipped == f.limit {
		return false
	}
	f.skipped++
	return true
}

// A window with a skipper counts the same launches as one without.
func TestASkipperChangesNoNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := Window{
			Skip:        rapid.Int64Range(1, 4*loadAhead).Draw(t, "skip"),
			Count:       rapid.Int64Range(0, 4).Draw(t, "count"),
			AwaitsStart: rapid.Bool().Draw(t, "awaits"),
		}
		plain, fast, skipper := newWindow(config), newWindow(config), &fakeSkipper{}
		fast.useSkipper(skipper)
		t.Repeat(map[string]func(*rapid.T){
			"start or stop the profiler": func(t *rapid.T) {
				start := rapid.Bool().Draw(t, "start")
				plain.setStarted(start)
				fast.setStarted(start)
			},
			"another call": func(t *rapid.T) {
				fast.restartSkipper(rapid.Bool().Draw(t, "allowed"))
				require.Equal(t, plain.state(), fast.state())
			},
			"launches": func(t *rapid.T) {
				isKnown := rapid.Bool().Draw(t, "known")
				for range rapid.IntRange(1, loadAhead).Draw(t, "launches") {
					want := plain.admit(0)
					if isKnown && skipper.takesLaunch() {
						require.LessOrEqual(t, plain.state().Eligible, config.Skip-loadAhead, "its kernel was due to be loaded")
						continue
					}
					require.Equal(t, want, fast.admit(0))
					fast.restartSkipper(true)
				}
			},
		})
	})
}

func TestTheWaitForSkippedLaunchesHasALimit(t *testing.T) {
	for launchTakes, want := range map[time.Duration][]MessageKind{time.Second: nil, time.Hour: {PartialMessage}} {
		synctest.Test(t, func(t *testing.T) {
			begun := time.Now()
			var sent []MessageKind
			s := &Session{
				skipper: &fakeSkipper{pendingUntil: begun.Add(launchTakes)},
				send:    func(kind MessageKind, _ []byte) { sent = append(sent, kind) },
			}
			s.awaitSkippedLaunches()
			s.awaitSkippedLaunches() // Only the first counted launch waits.
			require.Equal(t, min(launchTakes, longWait), time.Since(begun))
			require.Equal(t, want, sent)
		})
	}
}
