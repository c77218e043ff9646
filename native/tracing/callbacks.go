package tracing

import (
	"slices"
	"strings"
	"structs"
	"unsafe"

	"github.com/gopapi/gopapi/internal/base/launchdata"
	"github.com/gopapi/gopapi/native/internal/ffi"
)

// Domain is a family of callbacks.
type Domain uint32

// The domains of function calls.
const (
	DriverAPI  Domain = 1
	RuntimeAPI Domain = 2
)

// Subscriber is the handle of a subscriber. A process has only one, unless all of them share.
type Subscriber uintptr

// Callback is what a subscriber is told.
type Callback struct {
	Domain Domain
	ID     uint32
	// These are known only of function calls.
	Exit        bool
	Context     uintptr
	Correlation uint32
	data        *callbackData
}

// Symbol returns the name of the kernel. It may be asked only during the callback of a launch.
func (c Callback) Symbol() string { return ffi.GoString(c.data.symbolName) }

// Kernel returns the handle of the kernel. It may be asked only during the callback of a driver
// function that launches a kernel.
func (c Callback) Kernel() uintptr {
	position := uintptr(0)
	if c.takesConfiguration() {
		position = 1 // after the configuration
	}
	return c.Argument(position)
}

// LaunchSize returns the grid and the block, or zeros if the library gives no arguments. It may be asked when
// Kernel may.
func (c Callback) LaunchSize() launchdata.Size {
	// They follow the kernel among the arguments, or begin the configuration.
	var sizes []uint32
	if c.takesConfiguration() {
		sizes = ffi.View[uint32](c.Argument(0), 6)
	} else if arguments := ffi.View[uint32](c.data.functionParams, 8); arguments != nil {
		sizes = arguments[2:]
	}
	if sizes == nil {
		return launchdata.Size{}
	}
	return launchdata.Size{Grid: launchdata.Dims(sizes[:3]), Block: launchdata.Dims(sizes[3:])}
}

func (c Callback) takesConfiguration() bool {
	return strings.Contains(ffi.GoString(c.data.functionName), "KernelEx")
}

// Argument returns an argument that is a pointer or a handle, as all arguments before it must be.
// It may be asked only during the callback of a function that has such an argument.
func (c Callback) Argument(position uintptr) uintptr {
	if arguments := ffi.View[uintptr](c.data.functionParams, position+1); arguments != nil {
		return arguments[position]
	}
	return 0
}

// Result returns the handle that a driver function has stored through its first argument. It may be asked
// only during the callback at the Exit of a function that has done so.
func (c Callback) Result() uintptr {
	if result := ffi.View[uintptr](c.Argument(0), 1); result != nil {
		return result[0]
	}
	return 0
}

// IntArgument is like Argument, for a C int. It returns -1 if the library gives no arguments.
func (c Callback) IntArgument(position uintptr) int {
	if halves := ffi.View[int32](c.data.functionParams, 2*position+1); halves != nil {
		return int(halves[2*position])
	}
	return -1
}

// Failed reports whether a driver function has returned an error. It may be asked only during the callback at the Exit.
func (c Callback) Failed() bool {
	status := ffi.View[int32](c.data.functionReturnValue, 1)
	return status != nil && status[0] != 0
}

const siteExit = 1

type callbackData struct {
	_                   structs.HostLayout
	callbackSite        uint32
	functionName        uintptr
	functionParams      uintptr
	functionReturnValue uintptr
	symbolName          uintptr
	context             uintptr
	contextUID          uint32 `c:"contextUid"`
	correlationData     uintptr
	correlationID       uint32 `c:"correlationId"`
}

// Subscribe makes the caller the process's subscriber. onCall gets the callbacks that are then
// enabled, on any thread, and must not panic.
func (l *Library) Subscribe(onCall func(Callback)) (Subscriber, error) {
	var handle Subscriber
	err := l.fn.Subscribe.Call(uintptr(unsafe.Pointer(&handle)), l.callbacks().subscriber, 0)
	if err == nil {
		l.onCall.Store(&onCall)
	}
	return handle, err
}

// CallbackAddress returns the C function that the library calls for a subscriber.
func (l *Library) CallbackAddress() uintptr { return l.callbacks().subscriber }

func (l *Library) called(_ uintptr, domain Domain, id uint32, data *callbackData) {
	c := Callback{Domain: domain, ID: id, data: data}
	if domain == DriverAPI || domain == RuntimeAPI {
		c.Exit = data.callbackSite == siteExit
		c.Context = data.context
		c.Correlation = data.correlationID
	}
	if onCall := l.onCall.Load(); onCall != nil {
		(*onCall)(c)
	}
}

// Unsubscribe ends a subscription, so that another tool can subscribe.
func (l *Library) Unsubscribe(s Subscriber) error {
	l.shared.CompareAndSwap(uintptr(s), 0)
	return l.fn.Unsubscribe.CallWith(uintptr(s))
}

// GetCallbackName returns a name such as "cudaMalloc_v3020".
func (l *Library) GetCallbackName(domain Domain, id uint32) (string, error) {
	name, err := l.fn.GetCallbackName.Get(uintptr(domain), uintptr(id))
	if err != nil {
		return "", err
	}
	return ffi.GoString(uintptr(name)), nil
}

// GetCallbackState reports whether a callback is enabled.
func (l *Library) GetCallbackState(s Subscriber, domain Domain, id uint32) (bool, error) {
	var on uint32
	err := l.fn.GetCallbackState.Call(uintptr(unsafe.Pointer(&on)), uintptr(s), uintptr(domain), uintptr(id))
	return on != 0, err
}

// EnableCallback switches one callback on or off.
func (l *Library) EnableCallback(on bool, s Subscriber, domain Domain, id uint32) error {
	return l.fn.EnableCallback.Call(flag(on), uintptr(s), uintptr(domain), uintptr(id))
}

// EnableDomain switches all callbacks of a domain.
func (l *Library) EnableDomain(on bool, s Subscriber, domain Domain) error {
	return l.fn.EnableDomain.Call(flag(on), uintptr(s), uintptr(domain))
}

// EnableAllDomains switches all callbacks.
func (l *Library) EnableAllDomains(on bool, s Subscriber) error {
	return l.fn.EnableAllDomains.Call(flag(on), uintptr(s))
}

// SupportedDomains returns the domains that the library has.
func (l *Library) SupportedDomains() ([]Domain, error) {
	var count, table uintptr
	if err := l.fn.SupportedDomains.Call(uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&table))); err != nil {
		return nil, err
	}
	return slices.Clone(ffi.View[Domain](table, count)), nil
}
