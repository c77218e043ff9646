package inject

import (
	"slices"
	"sync"
)

// Window says which launches of a process are counted. Its zero value is all of them.
//
// A launch is eligible if the kernel filters let it pass, and it is made in one of Ranges while the profiler is
// started. The eligible launches are numbered, over all threads and GPUs. Those after the first Skip are counted.
type Window struct {
	// Count is the most launches that are counted, or 0 for no limit.
	Skip, Count int64
	// Ranges are the names of NVTX or ROCTx ranges. With none, a launch need be in none.
	Ranges []string
	// AwaitsStart has the profiler stopped at first, and lets the program start and stop it.
	AwaitsStart bool
}

// IsSet reports whether w leaves any launch out.
func (w Window) IsSet() bool { return w.Skip > 0 || w.Count > 0 || w.Ranges != nil || w.AwaitsStart }

// WindowProgress is how far a process has come towards its window, and through it.
type WindowProgress struct {
	// Started says that the program has started the profiler, and Entered that it has begun one of the ranges.
	Started, Entered bool
	// Eligible counts those launches up to the window's end, and Counted those of them that were not skipped.
	Eligible, Counted int64
}

// window follows a program through a Window. Any thread may call it, and no other lock is taken under its own.
type window struct {
	Window

	mu       sync.Mutex
	progress WindowProgress
	stopped  bool
	// stacks has each stack of pushed ranges on which one of Ranges is open, by its key.
	stacks map[uint64]*enteredStack
	// inside counts those stacks by their thread, since each NVTX domain has a stack of its own.
	inside map[int]int
	// started has the ids of those of Ranges that are open and belong to no thread.
	started map[uint64]bool
	// launching counts the admitted launches whose calls have not returned.
	launching int
	// skipper is nil unless it intercepts the launches. While it is started, progress lacks those that it has taken.
	skipper        Skipper
	skipperStarted bool
}

// enteredStack is the part of a stack from the outermost range that the window names.
type enteredStack struct{ thread, depth int }

// newWindow returns nil for a Window that leaves nothing out.
func newWindow(config Window) *window {
	if !config.IsSet() {
		return nil
	}
	return &window{
		Window: config, stopped: config.AwaitsStart,
		stacks: map[uint64]*enteredStack{}, inside: map[int]int{}, started: map[uint64]bool{},
	}
}

// admit numbers a launch that the kernel filters let pass, if it is eligible, and reports whether it is counted.
// If so, the caller calls launched when the launch has returned.
func (w *window) admit(thread int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopSkipper()
	inRange := w.coversAllThreads() || w.inside[thread] > 0
	if w.stopped || w.isSpent() || !inRange {
		return false
	}
	w.progress.Eligible++
	if w.progress.Eligible <= w.Skip {
		return false
	}
	w.progress.Counted++
	w.launching++
	return true
}

func (w *window) launched() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.launching--
}

// isSpent reports whether the window has closed for good. The caller holds w.mu.
func (w *window) isSpent() bool { return w.Count > 0 && w.progress.Counted == w.Count }

// coversAllThreads reports whether a thread needs no pushed range for its launches to be eligible.
// The caller holds w.mu.
func (w *window) coversAllThreads() bool { return w.Ranges == nil || len(w.started) > 0 }

// isNumbering reports whether a launch of some thread would be eligible. The caller holds w.mu.
func (w *window) isNumbering() bool {
	return !w.stopped && !w.isSpent() && (w.coversAllThreads() || len(w.inside) > 0)
}

// windowState is what a window would do with a launch at one moment.
type windowState struct {
	WindowProgress
	// spent says that it has closed for good.
	spent bool
	// shut says that it is spent or stopped, and that no counted launch is under way.
	shut bool
	// numbering says that a launch of some thread would be eligible.
	numbering bool
}

func (w *window) state() windowState {
	w.mu.Lock()
	defer w.mu.Unlock()
	closed := w.stopped || w.isSpent()
	return windowState{
		WindowProgress: w.progress,
		spent:          w.isSpent(),
		shut:           closed && w.launching == 0,
		numbering:      w.isNumbering(),
	}
}

// setStarted takes the program's start or stop of the profiler.
func (w *window) setStarted(started bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopSkipper()
	if w.AwaitsStart {
		w.stopped = !started
		w.progress.Started = w.progress.Started || started
	}
}

// The four methods below take the boundaries of all ranges. Each reports whether it has entered or left one of Ranges.

func (w *window) push(key uint64, thread int, name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if stack := w.stacks[key]; stack != nil {
		stack.depth++
		return false
	}
	if !slices.Contains(w.Ranges, name) {
		return false
	}
	w.stopSkipper()
	w.stacks[key] = &enteredStack{thread: thread, depth: 1}
	w.inside[thread]++
	w.progress.Entered = true
	return true
}

func (w *window) pop(key uint64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	stack := w.stacks[key]
	if stack == nil {
		return false
	}
	stack.depth--
	if stack.depth > 0 {
		return false
	}
	w.stopSkipper()
	delete(w.stacks, key)
	w.inside[stack.thread]--
	if w.inside[stack.thread] == 0 {
		delete(w.inside, stack.thread)
	}
	return true
}

func (w *window) start(id uint64, name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.Ranges, name) {
		return false
	}
	w.stopSkipper()
	w.started[id] = true
	w.progress.Entered = true
	return true
}

func (w *window) stop(id uint64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.started[id] {
		return false
	}
	w.stopSkipper()
	delete(w.started, id)
	return true
}
