package inject

import (
	"fmt"
	"slices"
	"time"
)

const (
	// A wait that lasts this long is told to the user, who may want to interrupt it.
	longWait = 5 * time.Second
	// maxWaitMessages keeps a program of long kernels from filling the terminal.
	maxWaitMessages = 5
)

// wait is a call of gopapi's that may wait for a GPU. It does not change.
type wait struct {
	since time.Time
	// kernel is the last that was launched on the GPU, or nil.
	kernel *kernel
}

// waiting calls f, which may wait for the GPU. The caller holds the gate.
func (g *gpu) waiting(f func()) {
	g.wait.Store(&wait{since: time.Now(), kernel: g.lastLaunch})
	defer g.wait.Store(nil)
	f()
}

// longWaits describes each wait that has lasted for longWait.
func (s *Session) longWaits() (texts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.gpus {
		// Opening the counters may be slow too, but comes before any kernel.
		if w := g.wait.Load(); w != nil && w.kernel != nil && time.Since(w.since) >= longWait {
			texts = append(texts, fmt.Sprintf("counting has waited %v for the kernel %.200s on device %d",
				longWait, w.kernel.name, g.number))
		}
	}
	return texts
}

// watchWaits tells the user once of each kernel that is waited for long. It has a goroutine of its own.
func (s *Session) watchWaits() {
	var told []string
	for !s.finished.Load() && len(told) < maxWaitMessages {
		time.Sleep(time.Second)
		for _, text := range s.longWaits() {
			if !slices.Contains(told, text) {
				told = append(told, text)
				s.send(WaitMessage, []byte(text+". "+s.adviceOnWaits()))
			}
		}
	}
}

func (s *Session) adviceOnWaits() string {
	const cause = "Exact counters wait for each kernel to end, " +
		"so one that itself waits for a later kernel or for the host never will. Ctrl-C ends the program. "
	switch {
	case s.ending.Load():
		return "The program is ending with that kernel unfinished."
	case s.job.ReplayKernels:
		return "Each kernel runs alone, once for each pass. That is slow for a large graph, and a kernel that waits " +
			"for a later one or for the host never ends. Ctrl-C ends the program. " +
			"Leave the kernel out with --exclude-kernel, or all graphs with --exclude-kernel '[(]graphs[)]'."
	case s.job.Survey != nil:
		return cause + "Keep the kernel from being counted with --exclude-kernel."
	case s.job.By == ByKernel:
		return cause + "Add --sampled, for which nothing waits, or leave the kernel out with --exclude-kernel."
	default:
		return cause + "Add --by range --sampled, for which nothing waits, or count the whole device with plain stat."
	}
}
