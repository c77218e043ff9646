package backend

import (
	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
)

// KernelReplaying is a Backend that can run a kernel once for each pass, and restore the GPU's memory in between.
type KernelReplaying interface {
	// WatchGraphs has the back end look into each graph that the program instantiates from now on.
	// It does not start the driver.
	WatchGraphs() error
	// Graph returns what WatchGraphs has learnt of the handle that a launch has given. That may be nothing.
	Graph(handle uintptr) Graph
	// InspectGraph looks into a graph that has not been instantiated.
	InspectGraph(original uintptr) Graph
	// PrepareGraph comes just before the calling thread instantiates a graph, and finish just after. Only such a graph
	// can become Replayable. In between it takes the device's counters, and it waits for the context's work.
	// The contents are those that InspectGraph has given.
	PrepareGraph(device int, original uintptr, contents Graph) (finish func())
	// ReplayControls returns the counters that a replayer adds to the events of its caller.
	ReplayControls(device int) ([]eventtable.Event, error)
	// NewKernelReplayer returns one for resolved hardware counters of the device, which may be none. It keeps to
	// the calling thread's context, and takes no hardware.
	NewKernelReplayer(device int, events []eventtable.Event) (KernelReplayer, error)
}

// KernelReplayer counts all passes of each kernel that is launched between Begin and End. Other launches run
// as they would without it. It serves one caller at a time, on any thread, in this order:
//
//	any number of (Open, Begin, End), with a Release now and then, and Close.
//
// A graph that is not Replayable is never launched while it is open. After a failure only Release or Close is called.
type KernelReplayer interface {
	// Open takes the hardware unless it has it, and makes room for one more launch, with so many nodes of a graph.
	Open(nodes int) error
	// Passes is how often each kernel runs. It is known after an Open.
	Passes() int
	// Begin waits for earlier work.
	Begin() error
	// End returns a range for each kernel, in the order in which they ran. They are valid until the next Open or
	// Release. Full says that there was no more room, so that later kernels may have none. A failure is an ErrLost.
	End() (ranges []KernelRange, full bool, err error)
	// NewAccumulator returns an empty one for the intervals of the ranges. The replayer has been opened.
	NewAccumulator() Accumulator
	// Release frees the hardware, from any state. Accumulators stay good.
	Release() error
	// Close releases and frees the replayer. Its accumulators have been closed.
	Close() error
}

// KernelRange is the counts of one kernel, over all passes. The vendor does not say which kernel that is.
type KernelRange struct {
	Interval Interval
	// Size is what the GPU has counted, which can be compared with the launch.
	Size KernelSize
	// Nanoseconds is the kernel's duration in one pass.
	Nanoseconds component.Value
}

// KernelSize is how many blocks and warps a kernel launches.
type KernelSize struct{ Blocks, Warps uint64 }

// SizeOfGrid returns the size of a launch on a GPU whose warps have 32 threads.
func SizeOfGrid(blocks, threadsPerBlock uint64) KernelSize {
	return KernelSize{Blocks: blocks, Warps: blocks * ((threadsPerBlock + 31) / 32)}
}

// Graph is what a graph had when it was instantiated. The zero Graph is one of which nothing is known.
type Graph struct {
	// Nodes counts those of all types, also in child graphs.
	Nodes int
	// Symbols has the mangled name of each of its kernels once, also of those in child graphs.
	Symbols []string
	// Complete says that the graph launches no other kernels than these.
	Complete bool
	// Replayable says that its launch may lie between a replayer's Begin and End.
	Replayable bool
	// NoReplay says why it is not Replayable, if there is a particular reason.
	NoReplay string
}
