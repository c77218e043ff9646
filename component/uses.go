package component

import "github.com/gopapi/gopapi/internal/base/launchdata"

// Following is a Component that can tell of a program's use of its GPUs, from within the program's calls.
type Following interface {
	// Follow is called once, while the vendor's runtime starts, so it must not call the runtime.
	Follow(sink UseSink) error
}

// UseSink is called on the program's threads. The sink must recover from its own panics.
type UseSink interface {
	RangeSink
	// Before and After enclose one call, on its thread. The sink's own calls may cause further ones.
	Before(Use)
	After(Use)
	// ByLaunch reports whether every region of the process is one launch, from its Before to its After.
	ByLaunch() bool
}

// Use is one call of the program.
type Use struct {
	Kind UseKind
	// Symbol is the name of the kernel that is launched. It is set for Before.
	Symbol string
	// Size is the grid and the block of a kernel's launch. It is set for Before, on NVIDIA.
	Size launchdata.Size
	// Graph is the vendor's handle of the graph that is launched or instantiated. It is set for Before, on NVIDIA.
	Graph uintptr
	// Context identifies the calling thread's context until a Teardown. It is 0 if the vendor has none.
	// Before a Teardown it is the context that will be destroyed.
	Context uintptr
	// Primary says that a Teardown is of the primary context of Device, or of a part of that context. Context
	// may then be 0. A Teardown with neither Primary nor a Context may destroy any context.
	Primary bool
	Device  int
	// Failed says that the call has returned an error. It is set for After, if the vendor tells.
	Failed bool
}

// UseKind says what a call does.
type UseKind int

// The kinds.
const (
	LaunchKernel UseKind = iota + 1
	LaunchGraph
	// UseMemory allocates, copies or fills.
	UseMemory
	// Between BeginCapture and EndCapture, launches are recorded for a graph and nothing may wait for the GPU.
	BeginCapture
	EndCapture
	// Teardown may destroy a context.
	Teardown
	// Partition has made a context that has only some of the multiprocessors of Device.
	Partition
	// StartProfiler and StopProfiler are the program's requests to a profiler, such as cudaProfilerStart.
	StartProfiler
	StopProfiler
	// InstantiateGraph makes a graph that can be launched.
	InstantiateGraph
)
