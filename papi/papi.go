// Package papi counts GPU and CPU events in the manner of PAPI.
//
// An [EventSet] holds events by name. Start it, run the work, and Read or Stop it:
//
//	set, err := papi.NewEventSet("cuda:::dram__bytes_read.sum", "perf::PAGE-FAULTS")
//	defer set.Close()
//	values := make([]papi.Value, set.Len())
//	err = set.Start()
//	err = set.Stop(values)
//
// A [Recorder] counts named regions at a tenth of the cost of reads, and [Replay]
// counts what does not fit one pass.
// [Components], [Events], [Describe] and [Plan] say what can be counted.
// Importing the package loads no vendor library and starts no goroutine.
//
// The package is the public face of internal/engine, and has no counting logic of its own.
// It may import that, report, component, eventtable and internal/base.
package papi

import (
	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/eventtable"
	"github.com/gopapi/gopapi/internal/engine"
)

// Types that the layers below define.
type (
	// Value is one result: a number, or the reason that there is none. The zero Value is invalid.
	//
	//	Valid() bool             whether it is a number
	//	Reason() string          why it is not
	//	Float64() float64        the number, or NaN
	//	Int64() (int64, bool)    the number, if it is exactly a whole one
	//	Round() (int64, bool)    the nearest whole number
	//	Add, Sub(Value) Value    exact while the result fits 64 bits, and invalid if either is
	//	Serialised() bool        whether kernels were made to run one at a time for it
	//	String, MarshalJSON      the number with all its digits, or "invalid" and null
	//	CountedBy() string       with :scope=auto, "sampler" or "context"
	//	Inflated() bool          whether it includes the work of recording kernels
	//	StandardError() (float64, bool)    its standard error, if it was estimated from samples
	//
	// Its method Status is for gopapi's own packages. Callers use Valid and Reason.
	Value = component.Value
	// Error is a failure with its cause, the vendor's call and status, and the cure.
	Error = component.Error
	// Event is what a listing says about one event.
	Event = eventtable.Event
	// Component describes one source of counts on this machine.
	Component = component.Info
)

// Every error of this package matches one of these with [errors.Is].
var (
	// ErrInvalid is a bad argument or setting, or a set that is empty or closed.
	ErrInvalid = component.ErrInvalid
	// ErrNoEvent is a name that means nothing here. A malformed one is ErrInvalid too.
	ErrNoEvent = component.ErrNoEvent
	// ErrConflict means that the counters have another user, or that the set has the event already.
	ErrConflict = component.ErrConflict
	// ErrMultiPass means that the events cannot be counted in one run of the work.
	ErrMultiPass = component.ErrMultiPass
	// ErrPermission means that the driver or the kernel does not allow counting.
	ErrPermission = component.ErrPermission
	// ErrDisabled means that a component or a device does not work here.
	ErrDisabled = component.ErrDisabled
	// ErrRunning is a call that needs a stopped set.
	ErrRunning = component.ErrRunning
	// ErrNotRunning is a call that needs a running set.
	ErrNotRunning = component.ErrNotRunning
	// ErrLost means that counts are gone. After Stop, the set can be started again.
	ErrLost = component.ErrLost
)

// Init checks the settings in the environment. On a machine with AMD GPUs it must come before
// the program's first call of HIP, unless an AMD event has been named by then. Elsewhere it is
// optional, and loads nothing: each component starts when one of its events is first named.
func Init() error { return engine.Init() }
