package inject

import (
	"slices"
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
	started        bool
	threads        []int32
	// A skipped launch is under way until pendingUntil.
	pendingUntil time.Time
}

func (f *fakeSkipper) Pending() int {
	if time.Now().Before(f.pendingUntil) {
		return 1
	}
	return 0
}

func (f *fakeSkipper) Start(limit int64, threads []int32) {
	*f = fakeSkipper{started: true, limit: limit, threads: threads}
}

func (f *fakeSkipper) Stop() int64 {
	skipped := f.skipped
	*f = fakeSkipper{}
	return skipped
}

func (f *fakeSkipper) takesLaunch(thread int) bool {
	if !f.started {
		return false
	}
	if f.threads != nil && !slices.Contains(f.threads, int32(thread)) {
		return true
	}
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
			Ranges:      rapid.SampledFrom([][]string{nil, {"a"}}).Draw(t, "ranges"),
			AwaitsStart: rapid.Bool().Draw(t, "awaits"),
		}
		plain, fast, skipper := newWindow(config), newWindow(config), &fakeSkipper{}
		fast.useSkipper(skipper)
		anyThread, anyName := rapid.IntRange(0, 1), rapid.SampledFrom([]string{"a", "b"})
		t.Repeat(map[string]func(*rapid.T){
			"": func(t *rapid.T) {
				require.False(t, skipper.started && !fast.state().numbering, "its callbacks could go off during a launch")
			},
			"a range's boundary": func(t *rapid.T) {
				thread, name := anyThread.Draw(t, "thread"), anyName.Draw(t, "name")
				boundary := rapid.SampledFrom([]func(*window) bool{
					func(w *window) bool { return w.push(uint64(thread), thread, name) },
					func(w *window) bool { return w.pop(uint64(thread)) },
					func(w *window) bool { return w.start(1, name) },
					func(w *window) bool { return w.stop(1) },
				}).Draw(t, "boundary")
				require.Equal(t, boundary(plain), boundary(fast))
			},
			"sending the progress": func(t *rapid.T) {
				wasStarted := skipper.started
				fast.numberSkipped()
				require.Equal(t, plain.state(), fast.state())
				require.Equal(t, wasStarted, skipper.started)
			},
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
				isKnown, thread := rapid.Bool().Draw(t, "known"), anyThread.Draw(t, "thread")
				for range rapid.IntRange(1, loadAhead).Draw(t, "launches") {
					before := plain.state().Eligible
					want := plain.admit(thread)
					if isKnown && skipper.takesLaunch(thread) {
						latest := max(before, config.Skip-loadAhead)
						require.LessOrEqual(t, plain.state().Eligible, latest, "its kernel was due to be loaded")
						continue
					}
					require.Equal(t, want, fast.admit(thread))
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
