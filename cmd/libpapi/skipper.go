//go:build cgo

package main

// #include "skipper.h"
import "C"

import "unsafe"

// skipper implements inject.Skipper with skipper.c.
type skipper struct{}

func (skipper) Intercept(callback uintptr, launchIDs []uint32) {
	for _, id := range launchIDs {
		C.skipper_intercept(C.uintptr_t(callback), C.uint32_t(id))
	}
}

func (skipper) AddKernel(symbol string, eligible bool) {
	C.skipper_add_kernel((*C.char)(unsafe.Pointer(unsafe.StringData(symbol))), C.size_t(len(symbol)), C.bool(eligible))
}

func (skipper) Start(limit int64, threads []int32) {
	C.skipper_start(C.int64_t(limit), (*C.int32_t)(unsafe.SliceData(threads)), C.size_t(len(threads)))
}

func (skipper) Stop() int64  { return int64(C.skipper_stop()) }
func (skipper) Pending() int { return int(C.skipper_pending()) }
