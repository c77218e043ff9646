// Counts a program's first launch with CUPTI's range profiler, and then gives everything back. It is the floor for
// the launches after `stat --launch-count 1`. Only cuptiFinalize is left out, since the profiler cannot be
// initialised again after that. It serves one thread on the first GPU.
//
//   c++ -std=c++20 -O2 -shared -fPIC bare_session.cpp -o bare_session.so
//   LD_PRELOAD=/path/to/libcupti.so CUDA_INJECTION64_PATH=$PWD/bare_session.so ./program
#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(CUptiResult status, const char *function) {
  if (status == CUPTI_SUCCESS) return;
  fprintf(stderr, "%s gave status %d\n", function, status);
  _Exit(1);
}

// Declares the parameters of a CUPTI call, of which those that are not named are zero, and makes the call.
#define CALL(function, type, name, ...)                        \
  type name = {.structSize = type##_STRUCT_SIZE, __VA_ARGS__}; \
  check(function(&name), #function)

static const char *metric = "sm__warps_launched.sum";
static CUpti_SubscriberHandle subscriber;
static CUpti_Profiler_Host_Object *host;
static CUpti_RangeProfiler_Object *profiler;
static std::vector<uint8_t> config, image;

static void prepare_config() {
  CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, chip);
  // Later releases have added a field, which earlier ones refuse.
  CUpti_Profiler_Host_Initialize_Params init = {
      .structSize = CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_Host_Initialize_Params, pHostObject),
      .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
      .pChipName = chip.pChipName,
  };
  check(cuptiProfilerHostInitialize(&init), "cuptiProfilerHostInitialize");
  host = init.pHostObject;
  CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params, add, .pHostObject = host,
       .ppMetricNames = &metric, .numMetrics = 1);
  CALL(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params, size, .pHostObject = host);
  config.resize(size.configImageSize);
  CALL(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params, get, .pHostObject = host,
       .configImageSize = config.size(), .pConfigImage = config.data());
}

static void open_session(CUcontext context) {
  CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params, init);
  prepare_config();
  CALL(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, enable, .ctx = context);
  profiler = enable.pRangeProfilerObject;
  CALL(cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params, size,
       .pRangeProfilerObject = profiler, .pMetricNames = &metric, .numMetrics = 1, .maxNumOfRanges = 1,
       .maxNumRangeTreeNodes = 1);
  image.resize(size.counterDataSize);
  CALL(cuptiRangeProfilerCounterDataImageInitialize, CUpti_RangeProfiler_CounterDataImage_Initialize_Params, clear,
       .pRangeProfilerObject = profiler, .counterDataSize = image.size(), .pCounterData = image.data());
  CALL(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params, set, .pRangeProfilerObject = profiler,
       .configSize = config.size(), .pConfig = config.data(), .counterDataImageSize = image.size(),
       .pCounterDataImage = image.data(), .range = CUPTI_UserRange, .replayMode = CUPTI_UserReplay,
       .maxRangesPerPass = 1, .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
  CALL(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, start, .pRangeProfilerObject = profiler);
  CALL(cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params, push, .pRangeProfilerObject = profiler,
       .pRangeName = "launch");
}

// close_session returns the launch's count.
static double close_session() {
  CALL(cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params, pop, .pRangeProfilerObject = profiler);
  CALL(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, stop, .pRangeProfilerObject = profiler);
  CALL(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params, decode, .pRangeProfilerObject = profiler);
  double warps = 0;
  CALL(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params, evaluate,
       .pHostObject = host, .pCounterDataImage = image.data(), .counterDataImageSize = image.size(),
       .ppMetricNames = &metric, .numMetrics = 1, .pMetricValues = &warps);
  CALL(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params, disable, .pRangeProfilerObject = profiler);
  CALL(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params, free_host, .pHostObject = host);
  CALL(cuptiProfilerDeInitialize, CUpti_Profiler_DeInitialize_Params, deinit);
  return warps;
}

static CUptiResult hear_of_launches(bool wanted) {
  return cuptiEnableCallback(wanted, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
}

static void on_launch(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
  auto *call = static_cast<const CUpti_CallbackData *>(data);
  if (call->callbackSite == CUPTI_API_ENTER) {
    open_session(call->context);
    return;
  }
  fprintf(stderr, "bare: %.0f warps\n", close_session());
  check(hear_of_launches(false), "cuptiEnableCallback");
}

extern "C" int InitializeInjection() {
  return cuptiSubscribe(&subscriber, on_launch, nullptr) == CUPTI_SUCCESS && hear_of_launches(true) == CUPTI_SUCCESS;
}
