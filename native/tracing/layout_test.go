package tracing

import (
	"fmt"
	"testing"

	"github.com/gopapi/gopapi/native/internal/layouttest"
)

func TestLayouts(t *testing.T) {
	constants := map[string]int{
		"CUPTI_ERROR_MAX_LIMIT_REACHED":                  StatusMaxLimitReached,
		"CUPTI_ERROR_NOT_INITIALIZED":                    StatusNotInitialized,
		"CUPTI_ERROR_INSUFFICIENT_PRIVILEGES":            StatusInsufficientPrivileges,
		"CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED": StatusMultipleSubscribers,
		"CUPTI_ACTIVITY_FLAG_FLUSH_FORCED":               flushForced,
		"CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2":        int(Custom2),
		"CUPTI_CB_DOMAIN_DRIVER_API":                     int(DriverAPI),
		"CUPTI_CB_DOMAIN_RUNTIME_API":                    int(RuntimeAPI),
		"CUPTI_API_EXIT":                                 siteExit,
		"CUPTI_ACTIVITY_MEMORY_KIND_DEVICE":              deviceMemory,
		"CUPTI_ACTIVITY_MEMORY_KIND_ARRAY":               deviceMemory + 1,
		"CUPTI_ACTIVITY_MEMORY_KIND_MANAGED":             managedMemory,
		"CUPTI_ACTIVITY_KIND_FORCE_INT":                  endOfRecords,
		"(ACTIVITY_RECORD_ALIGNMENT)":                    alignment,
		"at_copy_count":                                  atCopyCount,
		"offsetof(cuLaunchKernel_params, f)":             0,
		"offsetof(cuLaunchCooperativeKernel_params, f)":  0,
		"offsetof(cuLaunchKernel_params, gridDimX)":      8,
		"offsetof(cuLaunchKernel_params, blockDimZ)":     28,
		"offsetof(CUlaunchConfig, gridDimX)":             0,
		"offsetof(CUlaunchConfig, blockDimZ)":            20,
		"offsetof(cuLaunchKernelEx_params, f)":           8,
		"offsetof(cuDevicePrimaryCtxRetain_params, dev)": 8,
		"offsetof(cuGreenCtxCreate_params, dev)":         16,
	}
	for name, kind := range map[string]Kind{
		"MEMCPY":               Copy,
		"MEMSET":               Memset,
		"KERNEL":               SerialKernel,
		"DRIVER":               DriverCall,
		"RUNTIME":              RuntimeCall,
		"CONTEXT":              NewContext,
		"CONCURRENT_KERNEL":    ConcurrentKernel,
		"MEMCPY2":              PeerCopy,
		"SYNCHRONIZATION":      Synchronization,
		"EXTERNAL_CORRELATION": External,
		"MEMORY2":              Memory,
	} {
		constants["CUPTI_ACTIVITY_KIND_"+name] = int(kind)
	}
	for name, detail := range map[string]uint32{
		"MEMCPY_KIND_HTOD":                         HostToDevice,
		"MEMCPY_KIND_DTOH":                         DeviceToHost,
		"MEMCPY_KIND_HTOA":                         HostToArray,
		"MEMCPY_KIND_ATOH":                         ArrayToHost,
		"MEMCPY_KIND_ATOA":                         ArrayToArray,
		"MEMCPY_KIND_ATOD":                         ArrayToDevice,
		"MEMCPY_KIND_DTOA":                         DeviceToArray,
		"MEMCPY_KIND_DTOD":                         DeviceToDevice,
		"MEMCPY_KIND_HTOH":                         HostToHost,
		"MEMCPY_KIND_PTOP":                         PeerToPeer,
		"SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE":   WaitForEvent,
		"SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT":   StreamWaitsForEvent,
		"SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE":  WaitForStream,
		"SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE": WaitForContext,
		"MEMORY_OPERATION_TYPE_ALLOCATION":         Allocation,
		"MEMORY_OPERATION_TYPE_RELEASE":            Release,
	} {
		constants["CUPTI_ACTIVITY_"+name] = int(detail)
	}
	// The offset and the size of each member.
	type members map[string][2]int
	transfer := func(correlation int) members {
		return members{
			"bytes":         {atCopyBytes, 8},
			"start":         {atStart, 8},
			"end":           {atEnd, 8},
			"deviceId":      {atCopyDevice, 4},
			"contextId":     {atCopyContext, 4},
			"streamId":      {atCopyStream, 4},
			"correlationId": {correlation, 4},
		}
	}
	for _, layout := range []struct {
		records []string
		members
	}{
		{[]string{"Kernel6", "KernelNow"}, members{
			"start":         {atStart, 8},
			"end":           {atEnd, 8},
			"deviceId":      {atKernelDevice, 4},
			"contextId":     {atKernelContext, 4},
			"streamId":      {atKernelStream, 4},
			"gridX":         {atKernelGrid, 4},
			"blockZ":        {atKernelGrid + 20, 4},
			"correlationId": {atKernelCorrelation, 4},
			"queued":        {atKernelQueued, 8},
			"name":          {atKernelName, 8},
			"graphNodeId":   {atKernelNode, 8},
			"graphId":       {atKernelGraph, 4},
		}},
		{[]string{"Kernel6", "KernelNow"}, members{
			"blockX":               {atKernelBlock, 4},
			"registersPerThread":   {atKernelRegisters, 2},
			"staticSharedMemory":   {atKernelStaticShared, 4},
			"dynamicSharedMemory":  {atKernelDynamicShared, 4},
			"sharedMemoryExecuted": {atKernelSharedPerSM, 4},
		}},
		{[]string{"KernelNow"}, members{
			"clusterX":          {atKernelCluster, 4},
			"clusterZ":          {atKernelCluster + 8, 4},
			"maxActiveClusters": {atKernelActiveClusters, 4},
		}},
		{[]string{"Memcpy4", "MemcpyNow", "Memset3", "Memset4"}, transfer(atCopyCorrelation)},
		{[]string{"Memcpy4", "MemcpyNow", "Memset3", "Memset4"}, members{"graphId": {atCopyGraph, 4}}},
		{[]string{"MemcpyPtoP3", "MemcpyPtoP4"}, transfer(atPeerCorrelation)},
		{[]string{"Memcpy4", "MemcpyNow", "MemcpyPtoP4"}, members{"copyKind": {atDetail, 1}}},
		{[]string{"API"}, members{
			"cbid":          {atDetail, 4},
			"start":         {atHostStart, 8},
			"end":           {atHostEnd, 8},
			"processId":     {atCallProcess, 4},
			"correlationId": {atCallCorrelation, 4},
			"returnValue":   {atCallResult, 4},
		}},
		{[]string{"Synchronization", "SynchronizationNow"}, members{
			"type":          {atDetail, 4},
			"start":         {atHostStart, 8},
			"end":           {atHostEnd, 8},
			"correlationId": {atSyncCorrelation, 4},
			"contextId":     {atSyncContext, 4},
		}},
		{[]string{"ExternalCorrelation"}, members{
			"externalKind":  {atDetail, 4},
			"externalId":    {atExternalID, 8},
			"correlationId": {atExternalCorrelation, 4},
		}},
		{[]string{"Context2", "ContextNow"}, members{"contextId": {atContextID, 4}, "deviceId": {atContextDevice, 4}}},
		{[]string{"Memory3", "MemoryNow"}, members{
			"memoryOperationType": {atDetail, 4},
			"memoryKind":          {atMemoryKind, 4},
			"correlationId":       {atMemoryCorrelation, 4},
			"bytes":               {atMemoryBytes, 8},
			"deviceId":            {atMemoryDevice, 4},
			"contextId":           {atMemoryContext, 4},
		}},
	} {
		for _, record := range layout.records {
			for member, place := range layout.members {
				constants[fmt.Sprintf("offsetof(CUpti_Activity%s, %s)", record, member)] = place[0]
				constants[fmt.Sprintf("sizeof(((CUpti_Activity%s *)0)->%s)", record, member)] = place[1]
			}
		}
	}
	layouttest.Check(t, layouttest.Binding{
		Includes: `#include <cupti.h>
#define NOW(record, version) typedef CUpti_Activity##record##version CUpti_Activity##record##Now;
#if CUDA_VERSION < 12080
NOW(Kernel, 9) NOW(Memcpy, 5) NOW(Synchronization, ) NOW(Context, 2) NOW(Memory, 3)
_Static_assert(sizeof(CUpti_ActivityMemcpy5) <= 88, "it is too short to be taken for one with a count");
#else
NOW(Memcpy, 6) NOW(Synchronization, 2) NOW(Memory, 4)
enum { at_copy_count = offsetof(CUpti_ActivityMemcpy6, copyCount) };
#if CUDA_VERSION < 13000
NOW(Kernel, 9) NOW(Context, 3)
#else
NOW(Kernel, 11) NOW(Context, 4)
#endif
#endif`,
		Functions: &functions{},
		Prefix:    "cupti",
		Structs:   map[string]any{"CUpti_CallbackData": callbackData{}},
		Constants: constants,
	})
}

func TestLayoutsOfSharedSubscribersAndGreenContexts(t *testing.T) {
	layouttest.CheckIn(t, []string{"13.2"}, layouttest.Binding{
		Includes: `#include <cupti.h>
#define IS(what, type) _Static_assert(__builtin_types_compatible_p(what, type), #what);
typedef CUptiResult switching(CUpti_SubscriberHandle, CUpti_ActivityKind, CUpti_ActivityConfig *);
IS(typeof(cuptiActivityEnable_v2), switching) IS(typeof(cuptiActivityDisable_v2), switching)
IS(CUpti_BuffersCallbackRequestFunc_v2, void (*)(uint8_t **, size_t *, size_t *, CUpti_BufferCallbackRequestInfo *))
IS(CUpti_BuffersCallbackCompleteFunc_v2, void (*)(uint8_t *, size_t, size_t, CUpti_BufferCallbackCompleteInfo *))`,
		Functions: &struct{}{},
		Structs:   map[string]any{"CUpti_SubscriberParams": subscriberParams{}},
		Constants: map[string]int{
			"CUPTI_ERROR_NOT_COMPATIBLE":                      StatusNotCompatible,
			"CUPTI_ACTIVITY_KIND_GREEN_CONTEXT":               int(NewGreenContext),
			"offsetof(CUpti_ActivityGreenContext, contextId)": atContextID,
			"offsetof(CUpti_ActivityGreenContext, deviceId)":  atGreenContextDevice,
		},
	})
}
