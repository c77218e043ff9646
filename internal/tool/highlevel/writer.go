package highlevel

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// The file is written in the background. The period doubles from the first to the longest.
	firstFlushPeriod   = time.Second
	longestFlushPeriod = 30 * time.Second
	// maxStopFlushes spares a program that stops in a loop the cost of writing the file each time.
	maxStopFlushes = 10
	// exitTimeout bounds the wait at exit for kernels and for other threads.
	exitTimeout = time.Minute
)

// writer is the part of a Session that keeps its file up to date. A goroutine
// flushes now and then, and so do the threads that call Stop and Finish.
type writer struct {
	changes     atomic.Int64 // counts all that alters the file's text
	complete    atomic.Bool  // every thread has had its last snapshot
	stopFlushes atomic.Int64
	done        chan struct{} // closed by Finish

	// writing is held throughout a flush, and guards the rest.
	writing sync.Mutex
	output  *output
	written int64 // the changes that the file has
	failing bool  // the last flush failed
}

// startWriting creates a file at once, so that even a process which dies early leaves a trace.
func (s *Session) startWriting() {
	s.done = make(chan struct{})
	s.output = newOutput(s.host.Loaded, s.print)
	s.changes.Add(1)
	_ = s.flush() // flush prints its own failures
	s.printVerbose("the results go to %s", s.output.file)
	go s.flushPeriodically()
}

func (s *Session) flushPeriodically() {
	for period := firstFlushPeriod; ; period = min(2*period, longestFlushPeriod) {
		select {
		case <-s.done:
			return
		case <-time.After(period):
		}
		s.snapshotThreads(nil)
		_ = s.flush() // flush prints its own failures
	}
}

func (s *Session) flushAtStop() {
	flushes := s.stopFlushes.Add(1)
	if flushes <= maxStopFlushes {
		_ = s.flush() // flush prints its own failures
	}
}

// flush writes the last snapshots, if anything has changed. Of a series of failures, it prints the first.
func (s *Session) flush() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	changes := s.changes.Load()
	if changes == s.written && s.output.renewLease() {
		return nil
	}
	text, err := s.format(s.snapshotProcess())
	if err == nil {
		err = s.output.write(text)
	}
	if err == nil {
		s.written = changes
	} else if !s.failing {
		s.print(fmt.Sprintf("the regions cannot be stored for now: %v; "+
			"make room, or set PAPI_OUTPUT_DIRECTORY", err))
	}
	s.failing = err != nil
	return err
}

// Finish writes the file for the last time. If a kernel or another thread never returns,
// it gives up after a minute, and writes what it has.
func (s *Session) Finish() {
	isFirst := s.finishing.CompareAndSwap(0, int64(unix.Gettid()))
	if !isFirst {
		return
	}
	close(s.done)
	closed := make(chan struct{})
	go func() {
		s.closeRecorders()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(exitTimeout):
		s.warn("the GPU did not finish its work at exit, so the last regions are missing")
	}
	failure := s.flush()
	if failure == nil && !s.printed {
		return
	}
	text, err := s.format(s.snapshotProcess())
	if err != nil {
		return // flush has said so
	}
	if failure != nil {
		s.print(rescue(text, failure))
	}
	if s.printed {
		s.host.Print(true, string(text))
	}
}

// closeRecorders takes the last snapshots. It waits for every GPU, and for every thread that is in a call.
func (s *Session) closeRecorders() {
	threads, _ := s.members()
	for _, t := range threads {
		t.mu.Lock() // the thread's last call has returned, and onThread allows no other
		t.suspendLog()
		for _, open := range t.stack {
			s.printVerbose("region %q never ended, and has no record", open.path.name)
		}
		t.changed = true
		t.mu.Unlock()
	}
	_, gpus := s.members()
	for _, gpu := range gpus {
		if gpu.isCounting() {
			_ = gpu.recorder.Close() // the reports say what was lost
			s.decode(gpu)
		}
	}
	for _, t := range threads {
		_ = t.cpu.Close() // the reports say what was lost
		t.mu.Lock()
		t.takeSnapshot()
		t.mu.Unlock()
	}
	s.complete.Store(true)
	s.changes.Add(1)
	s.noteSharing(gpus)
}

// noteSharing notes the other processes that use the GPUs. It comes last, so that
// a slow answer from the driver holds up no region and loses no count.
func (s *Session) noteSharing(gpus []*sharedGPU) {
	for _, gpu := range gpus {
		if !gpu.isCounting() {
			continue
		}
		final, _ := gpu.recorder.Report() // decoding has said what was lost
		for _, note := range final.Notes {
			s.addNote(note, note)
		}
	}
}
