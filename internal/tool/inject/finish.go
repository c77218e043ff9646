package inject

import (
	"slices"
	"time"
)

// exitTimeout is how long each step of the last collection may hold up the end of the program.
const exitTimeout = 10 * time.Second

// Finish sends the counts for the last time. If a kernel or another thread holds that up,
// it sends what is known, and lets the program end.
func (s *Session) Finish() {
	wasEnding := s.ending.Swap(true)
	if wasEnding {
		return
	}
	progress := make(chan struct{}, 1)
	go func() {
		defer close(progress)
		s.asOwnCall(func(*thread) { s.closeAll(progress) })
	}()
	for {
		select {
		case _, running := <-progress:
			if !running {
				s.finished.Store(true)
				return
			}
		case <-time.After(exitTimeout):
			reason := "another thread was in a launch"
			if waits := s.longWaits(); waits != nil {
				reason = waits[0]
			}
			s.asOwnCall(func(*thread) { s.sendChunk(false) })
			s.asOwnCall(func(*thread) { s.sendKnown("it ended with work unfinished: " + reason) })
			s.finished.Store(true)
			return
		}
	}
}

// closeAll waits for the GPUs, closes every recording and sends the last counts. It tells progress of each step.
func (s *Session) closeAll(progress chan<- struct{}) {
	var gpus []*gpu
	s.locked(func() { gpus = slices.Clone(s.gpus) })
	eachGPU := func(f func(*gpu)) {
		for _, g := range gpus {
			g.holding(func() { f(g) })
			select {
			case progress <- struct{}{}:
			default:
			}
		}
	}
	// The GPUs share buffers of records, so none is read before all have finished.
	eachGPU(func(g *gpu) {
		if g.activity != nil {
			g.waiting(g.activity.recorder.WaitForWork)
		}
	})
	eachGPU(s.closeGPU)
	var calls *recording
	s.locked(func() {
		calls = s.calls
		s.calls = nil
	})
	if calls != nil {
		s.closeRecording(calls)
	}
	s.sendChunk(true)
	s.sendCounts("")
}
