// Package cuda binds the part of NVIDIA's driver library, libcuda, that gopapi
// needs: devices, contexts, and enough to run a kernel from PTX.
//
// The current context belongs to the OS thread. Hold [runtime.LockOSThread]
// around calls that set or use it.
//
// Of this module it imports only native and its ffi.
package cuda

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/gopapi/gopapi/native"
	"github.com/gopapi/gopapi/native/internal/ffi"
)

// Statuses that callers tell apart.
const (
	StatusNotInitialized = 3
	StatusStubLibrary    = 34
	StatusNoDevice       = 100
)

// ErrNoDriver means that the machine has no libcuda.
var ErrNoDriver error = native.NoDriver("NVIDIA")

// Containers and WSL keep the driver in folders that the loader may not search.
var driverFiles = []string{"libcuda.so.1", "/usr/local/nvidia/lib64/libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"}

type functions struct {
	Init               ffi.Func `c:"cuInit"`
	GetErrorName       ffi.Func `c:"cuGetErrorName"`
	DriverGetVersion   ffi.Func `c:"cuDriverGetVersion"`
	DeviceGetCount     ffi.Func `c:"cuDeviceGetCount"`
	DeviceGet          ffi.Func `c:"cuDeviceGet"`
	DeviceGetName      ffi.Func `c:"cuDeviceGetName"`
	DeviceGetUUID      ffi.Func `c:"cuDeviceGetUuid_v2"`
	DeviceGetAttribute ffi.Func `c:"cuDeviceGetAttribute"`
	DeviceGetPCIBusID  ffi.Func `c:"cuDeviceGetPCIBusId"`
	PrimaryCtxGetState ffi.Func `c:"cuDevicePrimaryCtxGetState"`
	PrimaryCtxRetain   ffi.Func `c:"cuDevicePrimaryCtxRetain"`
	PrimaryCtxRelease  ffi.Func `c:"cuDevicePrimaryCtxRelease_v2"`
	PrimaryCtxReset    ffi.Func `c:"cuDevicePrimaryCtxReset_v2"`
	CtxCreate          ffi.Func `c:"cuCtxCreate_v2"`
	CtxDestroy         ffi.Func `c:"cuCtxDestroy_v2"`
	CtxGetCurrent      ffi.Func `c:"cuCtxGetCurrent"`
	CtxPushCurrent     ffi.Func `c:"cuCtxPushCurrent_v2"`
	CtxPopCurrent      ffi.Func `c:"cuCtxPopCurrent_v2"`
	CtxGetDevice       ffi.Func `c:"cuCtxGetDevice"`
	CtxGetID           ffi.Func `c:"cuCtxGetId"`
	CtxSynchronize     ffi.Func `c:"cuCtxSynchronize"`
	ModuleLoadData     ffi.Func `c:"cuModuleLoadData"`
	ModuleUnload       ffi.Func `c:"cuModuleUnload"`
	ModuleGetFunction  ffi.Func `c:"cuModuleGetFunction"`
	MemAlloc           ffi.Func `c:"cuMemAlloc_v2"`
	MemFree            ffi.Func `c:"cuMemFree_v2"`
	MemGetInfo         ffi.Func `c:"cuMemGetInfo_v2"`
	MemcpyHtoD         ffi.Func `c:"cuMemcpyHtoD_v2"`
	MemcpyDtoH         ffi.Func `c:"cuMemcpyDtoH_v2"`
	MemcpyDtoDAsync    ffi.Func `c:"cuMemcpyDtoDAsync_v2"`
	MemsetD8Async      ffi.Func `c:"cuMemsetD8Async"`
	EventCreate        ffi.Func `c:"cuEventCreate"`
	EventDestroy       ffi.Func `c:"cuEventDestroy_v2"`
	EventRecord        ffi.Func `c:"cuEventRecord"`
	EventElapsedTime   ffi.Func `c:"cuEventElapsedTime"`
	LaunchKernel       ffi.Func `c:"cuLaunchKernel"`
	MaxActiveBlocks    ffi.Func `c:"cuOccupancyMaxActiveBlocksPerMultiprocessor"`
	StreamCreate       ffi.Func `c:"cuStreamCreate"`
	StreamDestroy      ffi.Func `c:"cuStreamDestroy_v2"`
	BeginCapture       ffi.Func `c:"cuStreamBeginCapture_v2"`
	EndCapture         ffi.Func `c:"cuStreamEndCapture"`
	GraphInstantiate   ffi.Func `c:"cuGraphInstantiateWithFlags"`
	GraphDestroy       ffi.Func `c:"cuGraphDestroy"`
	GraphLaunch        ffi.Func `c:"cuGraphLaunch"`
	GraphExecDestroy   ffi.Func `c:"cuGraphExecDestroy"`

	// These look into a graph.
	GraphGetNodes               ffi.Func `c:"cuGraphGetNodes,optional"`
	GraphNodeGetType            ffi.Func `c:"cuGraphNodeGetType,optional"`
	GraphGetChild               ffi.Func `c:"cuGraphChildGraphNodeGetGraph,optional"`
	GraphKernelNodeGetParams    ffi.Func `c:"cuGraphKernelNodeGetParams_v2,optional"`
	GraphKernelNodeGetAttribute ffi.Func `c:"cuGraphKernelNodeGetAttribute,optional"`
	GraphGetEdges               ffi.Func `c:"cuGraphGetEdges_v2,optional"`
	FuncGetName                 ffi.Func `c:"cuFuncGetName,optional"`
	KernelGetName               ffi.Func `c:"cuKernelGetName,optional"`

	DeviceGetBoardUUID ffi.Func `c:"cuDeviceGetUuid,optional"`
	StreamGetGreenCtx  ffi.Func `c:"cuStreamGetGreenCtx,optional"`
}

// Driver is the loaded libcuda. Any goroutine may call its methods.
type Driver struct {
	library *ffi.Library
	fn      functions
}

// Device is a CUdevice.
type Device int32

// Load returns the process's driver library, loading it on the first call.
// It does not initialise CUDA.
func Load() (*Driver, error) { return load() }

var load = sync.OnceValues(func() (*Driver, error) {
	library, err := ffi.OpenFirst(driverFiles)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDriver, err)
	}
	d := &Driver{library: library}
	if err := library.Bind(&d.fn); err != nil {
		return nil, fmt.Errorf("%w; drivers for CUDA 12.0 and later are supported", err)
	}
	library.StatusName = func(status int) string { return ffi.StatusText(&d.fn.GetErrorName, status) }
	return d, nil
})

// Path returns the file that was loaded.
func (d *Driver) Path() string { return d.library.Path }

// Init calls cuInit.
func (d *Driver) Init() error { return d.fn.Init.CallWith(0) }

// DriverGetVersion returns the newest CUDA that the driver runs, as 1000*major + 10*minor.
func (d *Driver) DriverGetVersion() (int, error) { return d.fn.DriverGetVersion.GetInt() }

// DeviceGetCount returns the number of devices that the process may see.
func (d *Driver) DeviceGetCount() (int, error) { return d.fn.DeviceGetCount.GetInt() }

// DeviceGet returns the device with the given number.
func (d *Driver) DeviceGet(ordinal int) (Device, error) {
	var device Device
	err := d.fn.DeviceGet.Call(uintptr(unsafe.Pointer(&device)), uintptr(ordinal))
	return device, err
}

// DeviceGetName returns the device's product name.
func (d *Driver) DeviceGetName(device Device) (string, error) {
	return d.fn.DeviceGetName.GetText(uintptr(device))
}

// DeviceGetUUID returns the device's UUID. A MIG instance has one of its own.
func (d *Driver) DeviceGetUUID(device Device) ([16]byte, error) {
	return uuidFrom(&d.fn.DeviceGetUUID, device)
}

// DeviceGetBoardUUID returns the UUID of the whole GPU, also for a MIG instance.
func (d *Driver) DeviceGetBoardUUID(device Device) ([16]byte, error) {
	return uuidFrom(&d.fn.DeviceGetBoardUUID, device)
}

func uuidFrom(f *ffi.Func, device Device) ([16]byte, error) {
	var uuid [16]byte
	err := f.Call(uintptr(unsafe.Pointer(&uuid)), uintptr(device))
	return uuid, err
}

// DeviceGetPCIBusID returns an address such as "0000:3A:00.0".
func (d *Driver) DeviceGetPCIBusID(device Device) (string, error) {
	return d.fn.DeviceGetPCIBusID.GetText(uintptr(device))
}

// DeviceAttribute is a CUdevice_attribute.
type DeviceAttribute int

// The attributes. Sizes of memory are in bytes.
const (
	L2CacheSize                   DeviceAttribute = 38
	ComputeCapabilityMajor        DeviceAttribute = 75
	ComputeCapabilityMinor        DeviceAttribute = 76
	MultiprocessorCount           DeviceAttribute = 16
	ThreadsPerMultiprocessor      DeviceAttribute = 39
	SharedMemoryPerMultiprocessor DeviceAttribute = 81
	RegistersPerMultiprocessor    DeviceAttribute = 82
	BlocksPerMultiprocessor       DeviceAttribute = 106
	ReservedSharedMemoryPerBlock  DeviceAttribute = 111
	MPSEnabled                    DeviceAttribute = 133
)

// DeviceGetAttribute returns a property of the device.
func (d *Driver) DeviceGetAttribute(attribute DeviceAttribute, device Device) (int, error) {
	var value int32
	err := d.fn.DeviceGetAttribute.Call(uintptr(unsafe.Pointer(&value)), uintptr(attribute), uintptr(device))
	return int(value), err
}
