//go:build cgo

package main

// #include <stdlib.h>
// #include "guest.h"
// #include "inject.h"
import "C"

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gopapi/gopapi/component"
	"github.com/gopapi/gopapi/component/cupti"
	"github.com/gopapi/gopapi/internal/tool/inject"
)

// injected is nil unless `gopapi stat` has started the process, and a vendor has called us.
var injected atomic.Pointer[inject.Session]

// openInjected returns the injected session, or nil if the process is not under `gopapi stat`.
var openInjected = sync.OnceValue(func() *inject.Session {
	readEnvironment()
	if !C.is_under_stat() {
		return nil
	}
	s := inject.Open(tellStat, skipper{}, sync.OnceFunc(func() { C.run_at_exit() }))
	if s != nil {
		injected.Store(s)
		C.run_at_exit()
	}
	return s
})

// tellStat sends a message to `gopapi stat` through messages.c.
func tellStat(kind inject.MessageKind, body []byte) {
	name := C.CString(string(kind))
	defer C.free(unsafe.Pointer(name))
	C.tell_stat(name, unsafe.Pointer(unsafe.SliceData(body)), C.size_t(len(body)))
}

// follow has a vendor tell the injected session of the program's use of its GPUs, if stat counts that vendor.
func follow(vendor component.Component) {
	if s := openInjected(); s != nil && s.Vendor() == vendor.Name() {
		if err := vendor.(component.Following).Follow(s); err != nil {
			s.Fail(err)
		}
	}
}

// goFollowCUDA is called when NVIDIA's driver loads the library for `gopapi stat`.
//
//export goFollowCUDA
func goFollowCUDA() C.int {
	return returnStatus(func() error {
		follow(cupti.New())
		return nil
	})
}

// goAnnotate passes one of the program's ranges or marks on to the injected session.
//
//export goAnnotate
func goAnnotate(what C.int, key C.uint64_t, name *C.char) C.int {
	return returnStatus(func() error {
		s := openInjected()
		if s == nil {
			return nil
		}
		switch what {
		case C.RANGE_PUSH:
			s.Push(uint64(key), C.GoString(name))
		case C.RANGE_POP:
			s.Pop(uint64(key))
		case C.RANGE_START:
			s.Start(uint64(key), C.GoString(name))
		case C.RANGE_STOP:
			s.Stop(uint64(key))
		default:
			s.Mark(C.GoString(name))
		}
		return nil
	})
}
