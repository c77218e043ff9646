package cuda

import (
	"testing"
	"unsafe"

	"github.com/gopapi/gopapi/native/internal/layouttest"
)

func TestLayouts(t *testing.T) {
	layouttest.Check(t, layouttest.Binding{
		// CUDA 13 declares the older versions of its functions only on request.
		Includes:  "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>",
		Functions: &functions{},
		Structs:   map[string]any{"CUDA_KERNEL_NODE_PARAMS_v2": kernelNodeParams{}},
		Constants: map[string]int{
			"CU_GRAPH_NODE_TYPE_KERNEL":                    int(KernelNode),
			"CU_GRAPH_NODE_TYPE_MEMCPY":                    int(MemcpyNode),
			"CU_GRAPH_NODE_TYPE_MEMSET":                    int(MemsetNode),
			"CU_GRAPH_NODE_TYPE_EMPTY":                     int(EmptyNode),
			"CU_GRAPH_NODE_TYPE_GRAPH":                     int(ChildGraphNode),
			"CU_GRAPH_NODE_TYPE_CONDITIONAL":               int(ConditionalNode),
			"CU_LAUNCH_ATTRIBUTE_COOPERATIVE":              cooperativeAttribute,
			"CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION":        clusterAttribute,
			"sizeof(CUkernelNodeAttrValue)":                int(unsafe.Sizeof(attributeValue{})),
			"sizeof(CUgraphEdgeData)":                      int(unsafe.Sizeof(edgeData(0))),
			"CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE":            int(L2CacheSize),
			"CU_STREAM_NON_BLOCKING":                       nonBlocking,
			"CU_STREAM_CAPTURE_MODE_RELAXED":               relaxedCapture,
			"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": int(ComputeCapabilityMajor),
			"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": int(ComputeCapabilityMinor),
			"CU_DEVICE_ATTRIBUTE_MPS_ENABLED":              int(MPSEnabled),
			"CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT":     int(MultiprocessorCount),

			"CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR":       int(ThreadsPerMultiprocessor),
			"CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": int(SharedMemoryPerMultiprocessor),
			"CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR":     int(RegistersPerMultiprocessor),
			"CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR":        int(BlocksPerMultiprocessor),
			"CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK":     int(ReservedSharedMemoryPerBlock),

			"CUDA_ERROR_NOT_INITIALIZED": StatusNotInitialized,
			"CUDA_ERROR_STUB_LIBRARY":    StatusStubLibrary,
			"CUDA_ERROR_NO_DEVICE":       StatusNoDevice,
			"sizeof(CUdevice)":           int(unsafe.Sizeof(Device(0))),
			"sizeof(CUdeviceptr)":        int(unsafe.Sizeof(DevicePtr(0))),
			"sizeof(CUcontext)":          int(unsafe.Sizeof(Context(0))),
			"sizeof(CUuuid)":             16,
		},
	})
}
