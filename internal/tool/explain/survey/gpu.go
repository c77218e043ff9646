// Package survey decides, launch by launch, how `gopapi explain` looks at a GPU from inside a program.
//
// A GPU is either watched or counted, since kernel records and PC sampling cannot run beside hardware counters.
// While it is watched, records time every kernel, and PC sampling is on for as long as a kernel lacks samples. While
// it is counted, chosen launches get counters and the others run unseen. A change costs some 0.3 s, and all that
// a [Survey] adds to the program comes out of a [Budget].
//
// A counted launch does not return until its kernel has ended, so one that waits for a later launch would hang.
// So no wait begins unless a wait with a timeout has found the GPU idle. And a kernel is counted only if it has too
// many blocks to wait for a partner, or has passed a probe: it ran to its end while its thread was held.
//
// A graph is never counted. Only records could name its kernels, and those beside counters are of a second kind.
// CUPTI 13.0 crashes in a process that keeps changing between the two.
//
// The package knows no vendor. It may import report and the layers below that.
package survey

import (
	"time"

	"github.com/gopapi/gopapi/internal/base/launchdata"
	"github.com/gopapi/gopapi/report"
)

// GPU is the hardware of a survey. Only Idle may be called while work may be waiting for the program,
// and Records with no flush.
type GPU interface {
	// Idle reports whether all launched work has ended within a time, and no other thread is about to add any.
	Idle(timeout time.Duration) bool

	// MakeWay calls the Yield of the process's other surveys, and reports whether all have yielded. Records on one
	// GPU rule out counters on every other.
	MakeWay(forCounters bool) bool

	// StartRecords and StopRecords enclose the time in which the GPU is watched.
	StartRecords() error
	StopRecords()
	// Records returns those that have come since the last call. With flush, it waits for those of all work so far.
	Records(flush bool) []Record
	StartSampling() error
	StopSampling()
	// Limits is known once StartRecords has worked. It is zero if the vendor does not tell.
	Limits() launchdata.GPU

	// Passes says how the counters can be had.
	Passes() (Passes, error)
	// Begin and End enclose a kernel's launch that is counted, for a group or for AllGroups. The counters stay taken
	// until Release. After a failure of Begin, End is not called.
	Begin(group int) error
	End() ([]Counted, error)
	Release()
}

// Passes describes the counters of a GPU.
type Passes struct {
	// Groups is how many groups they fall into, each of which takes one pass. The first is the most telling.
	Groups int
	// Replayed is how often a kernel is run to get all groups from one launch. It is 0 if the vendor cannot do that.
	Replayed int
}

// AllGroups asks for all counters at once, by replay.
const AllGroups = -1

// Size is that of a launch. It is zero where the vendor does not tell it before the launch.
type Size struct{ Blocks, ThreadsPerBlock uint64 }

// Key names the launches of one kernel at one size.
type Key struct {
	// Symbol is the mangled name.
	Symbol string
	Size   Size
}

// Launch is a call that launches a kernel or a graph.
type Launch struct {
	// Key is zero for a graph, and Graph for a kernel.
	Key
	Graph   uintptr
	IsGraph bool
	// Forbidden, unless it is empty, says why this launch must not be counted.
	Forbidden string
}

// Record is one run of a kernel. Time is 0 if the vendor has lost it.
type Record struct {
	Key
	Time    time.Duration
	Config  launchdata.Config
	InGraph bool
}

// Counted is one kernel of a launch that was counted. It has no record.
type Counted struct {
	// Time is that of the counters, or 0 if they give none.
	Time   time.Duration
	Values map[string]report.Value
	// Failure says why there are no values.
	Failure string
}

// Findings is what a survey has learnt of one GPU.
type Findings struct {
	Limits  launchdata.GPU
	Kernels []Kernel
	// Counted is how many launches of kernels got counters.
	Counted int64
	// NoSamples says why PC sampling has failed, or is empty.
	NoSamples string
	// Incomplete says why launches or their times are missing, or is empty.
	Incomplete string
}

// Kernel is the launches of one kernel at one size.
type Kernel struct {
	Key
	// Config is that of the longest launch that has a record.
	Config launchdata.Config
	// Timed is how many launches have a time in their record, and Time is the sum. Untimed is how many have none.
	Timed, Untimed int64
	Time           time.Duration
	// Counters is of one launch, or of one for each group. CountedTime is how long the last of these ran, or 0.
	Counters    map[string]report.Value `json:",omitempty"`
	CountedTime time.Duration           `json:",omitempty"`
	// NoCounters says why some or all counters are missing.
	NoCounters string `json:",omitempty"`
	// NoSamples says why none of its launches was sampled, if none was.
	NoSamples string `json:",omitempty"`
}

// Calls counts all launches.
func (k *Kernel) Calls() int64 { return k.Timed + k.Untimed }

// Mean is the time of a launch, by the records or else by the counters. It is 0 if neither gives one.
func (k *Kernel) Mean() time.Duration {
	if k.Timed == 0 {
		return k.CountedTime
	}
	return k.Time / time.Duration(k.Timed)
}

// Total is the time of all launches, with the mean for each that is untimed.
func (k *Kernel) Total() time.Duration { return k.Time + time.Duration(k.Untimed)*k.Mean() }
