// Package tracing binds the activity and callback calls that NVIDIA's libcupti and Moore
// Threads' libmupti share. They differ only in the prefix of their names.
//
// Of this module it imports only native, its ffi, and internal/base/launchdata.
package tracing

import (
	"sync"
	"sync/atomic"

	"github.com/gopapi/gopapi/native/internal/ffi"
)

// Statuses that callers tell apart.
const (
	StatusMaxLimitReached        = 12
	StatusNotInitialized         = 15
	StatusInsufficientPrivileges = 35
	StatusMultipleSubscribers    = 39
)

type functions struct {
	GetVersion      ffi.Func `c:"GetVersion"`
	GetResultString ffi.Func `c:"GetResultString"`
	GetTimestamp    ffi.Func `c:"GetTimestamp"`
	GetContextID    ffi.Func `c:"GetContextId,optional"`
	GetDeviceID     ffi.Func `c:"GetDeviceId,optional"`
	GetStreamIDEx   ffi.Func `c:"GetStreamIdEx,optional"`
	Finalize        ffi.Func `c:"Finalize,optional"`

	Enable            ffi.Func `c:"ActivityEnable"`
	Disable           ffi.Func `c:"ActivityDisable"`
	EnableContext     ffi.Func `c:"ActivityEnableContext,optional"`
	DisableContext    ffi.Func `c:"ActivityDisableContext,optional"`
	EnableLatency     ffi.Func `c:"ActivityEnableLatencyTimestamps,optional"`
	RegisterCallbacks ffi.Func `c:"ActivityRegisterCallbacks"`
	FlushAll          ffi.Func `c:"ActivityFlushAll"`
	GetNextRecord     ffi.Func `c:"ActivityGetNextRecord"`
	GetNumDropped     ffi.Func `c:"ActivityGetNumDroppedRecords"`
	PushExternal      ffi.Func `c:"ActivityPushExternalCorrelationId"`
	PopExternal       ffi.Func `c:"ActivityPopExternalCorrelationId"`

	Subscribe        ffi.Func `c:"Subscribe"`
	Unsubscribe      ffi.Func `c:"Unsubscribe"`
	GetCallbackName  ffi.Func `c:"GetCallbackName"`
	GetCallbackState ffi.Func `c:"GetCallbackState,optional"`
	EnableCallback   ffi.Func `c:"EnableCallback,optional"`
	EnableDomain     ffi.Func `c:"EnableDomain,optional"`
	EnableAllDomains ffi.Func `c:"EnableAllDomains,optional"`
	SupportedDomains ffi.Func `c:"SupportedDomains,optional"`

	SubscribeShared ffi.Func `c:"Subscribe_v2,optional"`
	EnableShared    ffi.Func `c:"ActivityEnable_v2,optional"`
	DisableShared   ffi.Func `c:"ActivityDisable_v2,optional"`
	RegisterShared  ffi.Func `c:"ActivityRegisterCallbacks_v2,optional"`
}

// Library is the tracing calls of a loaded libcupti or libmupti. A process needs only one Library
// for each. Any goroutine may call its methods. The vendor calls back on threads of its own, so
// the fields that change are atomic.
type Library struct {
	library *ffi.Library
	fn      functions

	buffers   atomic.Pointer[Buffers]
	onCall    atomic.Pointer[func(Callback)]
	callbacks func() cFunctions
	// shared is the handle from SubscribeShared, or 0. sharedComplete is what the library calls then.
	shared         atomic.Uintptr
	sharedComplete func() uintptr
}

// cFunctions are the addresses of the callbacks that the vendor's library is given.
type cFunctions struct{ request, complete, subscriber uintptr }

// Load binds the first of the files that can be loaded. The prefix is "cupti" or "mupti".
func Load(files []string, prefix string) (*Library, error) {
	library, err := ffi.OpenFirst(files)
	if err != nil {
		return nil, err
	}
	library.Prefix = prefix
	l := &Library{library: library}
	if err := library.Bind(&l.fn); err != nil {
		return nil, err
	}
	library.StatusName = l.GetResultString
	l.callbacks = sync.OnceValue(func() cFunctions {
		return cFunctions{ffi.NewCallback(l.request), ffi.NewCallback(l.complete), ffi.NewCallback(l.called)}
	})
	l.sharedComplete = sync.OnceValue(func() uintptr { return ffi.NewCallback(l.completeShared) })
	return l, nil
}

// Path returns the file that was loaded.
func (l *Library) Path() string { return l.library.Path }

// GetVersion returns the version of the interface.
func (l *Library) GetVersion() (int, error) { return l.fn.GetVersion.GetInt() }

// GetResultString names a status. It returns the empty string for one that is unknown.
func (l *Library) GetResultString(status int) string {
	return ffi.StatusText(&l.fn.GetResultString, status)
}

// GetTimestamp returns nanoseconds on the clock of the records.
func (l *Library) GetTimestamp() (uint64, error) { return l.fn.GetTimestamp.Get() }

// GetContextID returns the number by which records know a driver's context.
func (l *Library) GetContextID(context uintptr) (uint32, error) {
	id, err := l.fn.GetContextID.Get(context)
	return uint32(id), err
}

// GetDeviceID returns the number by which records know the device of a context.
func (l *Library) GetDeviceID(context uintptr) (uint32, error) {
	id, err := l.fn.GetDeviceID.Get(context)
	return uint32(id), err
}

// GetStreamIDEx returns the number by which records know a stream.
func (l *Library) GetStreamIDEx(context, stream uintptr, perThread bool) (uint32, error) {
	id, err := l.fn.GetStreamIDEx.Get(context, stream, flag(perThread))
	return uint32(id), err
}

// Finalize ends tracing for the whole process, also that of other tools.
func (l *Library) Finalize() error { return l.fn.Finalize.Call() }

func flag(on bool) uintptr {
	if on {
		return 1
	}
	return 0
}
