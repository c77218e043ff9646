package tracing

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/gopapi/gopapi/internal/base/launchdata"
	"github.com/gopapi/gopapi/native/internal/ffi"
)

// Kind is what a record is of.
type Kind uint32

// The kinds that are decoded.
const (
	Copy             Kind = 1
	Memset           Kind = 2
	SerialKernel     Kind = 3
	DriverCall       Kind = 4
	RuntimeCall      Kind = 5
	NewContext       Kind = 9
	ConcurrentKernel Kind = 10
	PeerCopy         Kind = 22
	Synchronization  Kind = 38
	External         Kind = 39
	Memory           Kind = 49
	// NewGreenContext is CUPTI's from 13.2 on. Its records are decoded as those of NewContext.
	NewGreenContext Kind = 59
)

// The Detail of a Copy or a PeerCopy. An array is on the device.
const (
	HostToDevice uint32 = iota + 1
	DeviceToHost
	HostToArray
	ArrayToHost
	ArrayToArray
	ArrayToDevice
	DeviceToArray
	DeviceToDevice
	HostToHost
	PeerToPeer
)

// The Detail of a Synchronization.
const (
	WaitForEvent uint32 = iota + 1
	StreamWaitsForEvent
	WaitForStream
	WaitForContext
)

// The Detail of a Memory record.
const (
	Allocation uint32 = iota + 1
	Release
)

// The kinds of memory from deviceMemory to managedMemory are those that a program allocates on a GPU.
const (
	deviceMemory  = 3
	managedMemory = 5
)

// Record is the part of a record that is counted, unchecked. What a kind lacks is zero.
type Record struct {
	Kind Kind
	// Detail is one of the constants, a call's callback id, or an ExternalKind.
	Detail          uint32
	Device, Context uint32
	// Stream is that of a kernel, a copy or a memset. Of a kernel on AMD, it is the id of the queue.
	Stream uint64
	// Correlation is shared by a call and the work that it launched.
	Correlation uint32
	Process     uint32
	// These are nanoseconds, or 0 if they are not known.
	Start, End, Queued uint64
	// Amount is bytes, a kernel's threads (0 if its sizes make no sense), or an external id.
	Amount uint64
	// Count is 1 except for a batch of copies.
	Count uint64
	// Node tells apart the kernels of a graph. It is 0 for others, and unless the layout is documented.
	Node uint64
	// InGraph says that a kernel, a copy or a memset is a node of a graph, and Failed that a call
	// has returned an error. Only a documented layout tells.
	InGraph, Failed bool
	// Config is how a kernel was launched. Only a documented layout has its clusters and its SharedPerSM.
	Config launchdata.Config
	// Symbol is a kernel's mangled name, for a vendor that gives it as text. [Symbols] finds it for any vendor.
	Symbol string
	name   uintptr // of a kernel in a documented layout
}

// IsSerialKernel reports whether r is a SerialKernel with this symbol. It follows a pointer in the
// record, so the caller must have validated the record.
func (r *Record) IsSerialKernel(symbol string) bool {
	return r.Kind == SerialKernel && ffi.IsString(r.name, symbol)
}

// The offsets of members. All versions of a record agree in these.
const (
	atDetail = 4

	// Of kernels, copies and memsets.
	atStart = 16
	atEnd   = 24

	atKernelDevice      = 40
	atKernelContext     = 44
	atKernelStream      = 48
	atKernelGrid        = 52
	atKernelCorrelation = 92
	atKernelName        = 104
	atKernelQueued      = 120
	atKernelNode        = 144
	atKernelGraph       = 156

	atKernelBlock          = 64
	atKernelRegisters      = 6
	atKernelStaticShared   = 76
	atKernelDynamicShared  = 80
	atKernelSharedPerSM    = 140
	atKernelCluster        = 176
	atKernelActiveClusters = 204

	// Of copies and memsets. A copy between peers has its correlation elsewhere.
	atCopyBytes       = 8
	atCopyDevice      = 32
	atCopyContext     = 36
	atCopyStream      = 40
	atCopyCorrelation = 44
	atCopyGraph       = 72
	atCopyCount       = 88
	atPeerCorrelation = 60

	// Of calls and synchronisations.
	atHostStart = 8
	atHostEnd   = 16

	atCallProcess     = 24
	atCallCorrelation = 32
	atCallResult      = 36

	atSyncCorrelation = 24
	atSyncContext     = 28

	atExternalID          = 8
	atExternalCorrelation = 16

	atContextID          = 4
	atContextDevice      = 8
	atGreenContextDevice = 12

	atMemoryKind        = 8
	atMemoryCorrelation = 12
	atMemoryBytes       = 24
	atMemoryDevice      = 52
	atMemoryContext     = 56
)

// shortest is the bytes that decode needs of each kind. It is 0 for a kind that is not decoded.
var shortest = [...]int{
	SerialKernel:     atKernelCorrelation + 4,
	ConcurrentKernel: atKernelCorrelation + 4,
	Copy:             atCopyCorrelation + 4,
	Memset:           atCopyCorrelation + 4,
	PeerCopy:         atPeerCorrelation + 4,
	DriverCall:       atCallCorrelation + 4,
	RuntimeCall:      atCallCorrelation + 4,
	Synchronization:  atSyncContext + 4,
	External:         atExternalCorrelation + 4,
	NewContext:       atContextDevice + 4,
	Memory:           atMemoryContext + 4,
	NewGreenContext:  atGreenContextDevice + 4,
}

// raw is the bytes of a record, as the vendor has written them.
type raw []byte

func (b raw) u32(at int) uint32 { return binary.LittleEndian.Uint32(b[at:]) }
func (b raw) u64(at int) uint64 { return binary.LittleEndian.Uint64(b[at:]) }

// isSet reports whether the record has a member of 32 bits there that is not 0.
func (b raw) isSet(at int) bool { return len(b) >= at+4 && b.u32(at) != 0 }

// decode fills in a record of a kind that is decoded, and reports whether it is of interest.
// Only a documented layout is trusted with a kernel's name, and with several copies in one record.
func (b raw) decode(r *Record, documented bool) bool {
	*r = Record{Kind: Kind(b.u32(0)), Detail: b.u32(atDetail), Count: 1}
	switch r.Kind {
	case SerialKernel, ConcurrentKernel:
		b.decodeKernel(r, documented)
	case Copy, PeerCopy, Memset:
		b.decodeTransfer(r, documented)
	case DriverCall, RuntimeCall:
		r.Start = b.u64(atHostStart)
		r.End = b.u64(atHostEnd)
		r.Process = b.u32(atCallProcess)
		r.Correlation = b.u32(atCallCorrelation)
		r.Failed = documented && b.isSet(atCallResult)
	case Synchronization:
		r.Start = b.u64(atHostStart)
		r.End = b.u64(atHostEnd)
		r.Context = b.u32(atSyncContext)
		r.Correlation = b.u32(atSyncCorrelation)
	case External:
		r.Amount = b.u64(atExternalID)
		r.Correlation = b.u32(atExternalCorrelation)
	case NewContext:
		r.Detail = 0
		r.Context = b.u32(atContextID)
		r.Device = b.u32(atContextDevice)
	case NewGreenContext:
		*r = Record{Kind: NewContext, Context: b.u32(atContextID), Device: b.u32(atGreenContextDevice), Count: 1}
		return documented
	case Memory:
		r.Amount = b.u64(atMemoryBytes)
		r.Device = b.u32(atMemoryDevice)
		r.Context = b.u32(atMemoryContext)
		r.Correlation = b.u32(atMemoryCorrelation)
		return b.u32(atMemoryKind) >= deviceMemory && b.u32(atMemoryKind) <= managedMemory
	}
	return true
}

func (b raw) decodeKernel(r *Record, documented bool) {
	r.Detail = 0
	r.Start = b.u64(atStart)
	r.End = b.u64(atEnd)
	r.Amount = b.threads()
	b.decodeConfig(&r.Config, documented)
	r.Device = b.u32(atKernelDevice)
	r.Context = b.u32(atKernelContext)
	r.Stream = uint64(b.u32(atKernelStream))
	r.Correlation = b.u32(atKernelCorrelation)
	if len(b) >= atKernelQueued+8 {
		r.Queued = b.u64(atKernelQueued)
		if documented {
			r.name = uintptr(b.u64(atKernelName))
		}
	}
	r.InGraph = documented && b.isSet(atKernelGraph)
	if r.InGraph {
		r.Node = b.u64(atKernelNode)
	}
	if r.InGraph && r.Kind == SerialKernel {
		// CUPTI cannot serialise a graph, and what it gives as times is zero or wrong.
		r.Start = 0
		r.End = 0
	}
}

func (b raw) decodeConfig(c *launchdata.Config, documented bool) {
	c.Grid = b.dims(atKernelGrid)
	c.Block = b.dims(atKernelBlock)
	c.Registers = uint32(binary.LittleEndian.Uint16(b[atKernelRegisters:]))
	c.StaticShared = b.u32(atKernelStaticShared)
	c.DynamicShared = b.u32(atKernelDynamicShared)
	if documented && len(b) >= atKernelActiveClusters+4 {
		c.SharedPerSM = b.u32(atKernelSharedPerSM)
		c.Cluster = b.dims(atKernelCluster)
		c.ActiveClusters = b.u32(atKernelActiveClusters)
	}
}

func (b raw) dims(at int) launchdata.Dims {
	return launchdata.Dims{b.u32(at), b.u32(at + 4), b.u32(at + 8)}
}

// decodeTransfer decodes a copy or a memset.
func (b raw) decodeTransfer(r *Record, documented bool) {
	r.Detail = uint32(b[atDetail]) // the member has only one byte
	r.Start = b.u64(atStart)
	r.End = b.u64(atEnd)
	r.Amount = b.u64(atCopyBytes)
	r.Device = b.u32(atCopyDevice)
	r.Context = b.u32(atCopyContext)
	r.Stream = uint64(b.u32(atCopyStream))
	if r.Kind == PeerCopy {
		r.Correlation = b.u32(atPeerCorrelation)
		return
	}
	r.Correlation = b.u32(atCopyCorrelation)
	r.InGraph = documented && b.isSet(atCopyGraph)
	if r.Kind == Copy && documented && len(b) >= atCopyCount+8 {
		r.Count = max(b.u64(atCopyCount), 1)
	}
}

// threads multiplies the three sizes of the grid and the three of the block that follow them.
func (b raw) threads() uint64 {
	threads := uint64(1)
	for at := atKernelGrid; at < atKernelGrid+6*4; at += 4 {
		size := uint64(b.u32(at))
		overflow, product := bits.Mul64(threads, size)
		if overflow != 0 || size > math.MaxInt32 {
			return 0
		}
		threads = product
	}
	return threads
}
