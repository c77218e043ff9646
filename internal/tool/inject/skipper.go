package inject

import (
	"time"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/internal/backend/activity"
)

// A launch takes over twice as long if its callbacks enter Go. So until the first launch is counted, a Skipper takes
// the callbacks of kernels that the session has seen before. The session still gets the first launch of each kernel,
// graphs, collectives, all launches during a capture, and the last loadAhead launches before the window.
// Whatever changes which launches are eligible stops the skipper, and the next launch starts it again.

// Skipper stands in front of a vendor's callback, and keeps launches from reaching it. Any thread may call it.
type Skipper interface {
	// Intercept gives it the address of the callback, and the ids of the driver's functions that launch a kernel.
	Intercept(callback uintptr, launchIDs []uint32)
	// AddKernel lets it skip the launches of a mangled name. eligible says that they pass the kernel filters.
	AddKernel(symbol string, eligible bool)
	// Start lets it skip at most limit eligible launches, and any number of others. If threads has any ids,
	// the launches of all other threads are not eligible.
	Start(limit int64, threads []int32)
	// Stop returns how many eligible launches it has skipped since Start.
	Stop() int64
	// Pending returns how many skipped launches have not yet returned. That cannot rise while it is stopped.
	Pending() int
}

// OfferCallback implements activity.WindowSink. A sampled job numbers no launches.
func (s *Session) OfferCallback(callback uintptr, launchIDs []uint32) {
	if s.job.Sampled {
		return
	}
	s.skipper.Intercept(callback, launchIDs)
	s.window.useSkipper(s.skipper)
}

// restartSkipper follows each call that the session hears of, since that may have changed what can be skipped.
// Only work starts the skipper. The callbacks of launches are on throughout such a call, so they cannot
// go off between the two callbacks of a skipped launch.
func (s *Session) restartSkipper(kind component.UseKind) {
	if s.window == nil {
		return
	}
	s.locked(func() { s.window.restartSkipper(activity.IsWork(kind) && s.captures == 0 && len(s.unclosed) == 0) })
}

// awaitSkippedLaunches comes before hardware counters count a launch. Another thread may still be inside a skipped
// launch, whose kernel would then run within the counted one's region. That launch may itself be waiting for this
// one, on another GPU, so the wait has a limit.
func (s *Session) awaitSkippedLaunches() {
	s.skippedAwaited.Do(func() {
		deadline := time.Now().Add(longWait)
		for s.skipper.Pending() > 0 && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
		if s.skipper.Pending() > 0 {
			s.send(PartialMessage, []byte("a launch from before the window had not returned when the window opened, "+
				"so hardware counters may include its kernel"))
		}
	})
}

func (w *window) useSkipper(skipper Skipper) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.skipper = skipper
}

// addKernel passes a kernel on to the skipper, for as long as that can be started.
func (w *window) addKernel(symbol string, eligible bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.skipper != nil && w.progress.Counted == 0 && symbol != "" {
		w.skipper.AddKernel(symbol, eligible)
	}
}

// restartSkipper numbers the launches that the skipper has taken. It starts the skipper again if the window is
// still ahead, and the caller allows that.
func (w *window) restartSkipper(allowed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopSkipper()
	if w.skipper != nil && allowed && w.isNumbering() && w.progress.Counted == 0 {
		w.startSkipper()
	}
}

// numberSkipped numbers the launches that the skipper has taken, and leaves it started or stopped as it was.
func (w *window) numberSkipped() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.skipperStarted {
		w.stopSkipper()
		w.startSkipper()
	}
}

// startSkipper needs some thread's launches to be eligible. The caller holds w.mu.
func (w *window) startSkipper() {
	var threads []int32
	if !w.coversAllThreads() {
		for thread := range w.inside {
			threads = append(threads, int32(thread))
		}
	}
	w.skipper.Start(max(w.Skip-w.progress.Eligible-loadAhead, 0), threads)
	w.skipperStarted = true
}

// stopSkipper brings the progress up to date. The caller holds w.mu.
func (w *window) stopSkipper() {
	if w.skipperStarted {
		w.progress.Eligible += w.skipper.Stop()
		w.skipperStarted = false
	}
}
