// A stand-in libcupti, with the Profiler API and the Range Profiler API. hostapi.c, sampler.c, activity.c and legacy.c
// have the rest.
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "model.h"

enum stage { CLOSED, IN_SESSION, CONFIGURED, IN_PASS, ENABLED, IN_RANGE };

static struct session {
  enum stage stage;
  unsigned long long context_id;
  uint8_t *image;
  const config_image *config;
  size_t capacity, pushed;
  range *ranges; // ended, and not yet decoded
  counts at_push;
  // These are for kernel replay.
  bool replays, decodes_at_once;
  size_t dropped;
} sessions[MAX_DEVICES];

#include "replay.h"

static bool initialized;
enum api standin_api;

// Begins a function that takes a step in the session s of the context p->ctx, which must still exist. Like
// the real library, a failed call to leave a stage may be followed by the next.
#define STEP(name, from, to)                                                                       \
  standin_await_partner(p->ctx);                                                                   \
  LOCKED;                                                                                          \
  REQUIRE(p->structSize == CUpti_Profiler_##name##_Params_STRUCT_SIZE && p->ctx && p->ctx->alive); \
  struct session *s = &sessions[p->ctx->device];                                                   \
  REQUIRE(s->stage == from && s->context_id == p->ctx->id);                                        \
  if (to < from) s->stage = to;                                                                    \
  MAY_FAIL(p->ctx->device);                                                                        \
  s->stage = to

CUptiResult cuptiGetVersion(uint32_t *version) {
  *version = cupti_version();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult status, const char **text) {
  (void)status;
  *text = "CUPTI_ERROR_SIMULATED";
  return CUPTI_SUCCESS;
}

// Counting must leave CUPTI itself to the program.
CUptiResult cuptiProfilerDeInitialize(CUpti_Profiler_DeInitialize_Params *p) {
  REQUIRE(!p);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *p) {
  ENTER(CUpti_Profiler_Initialize_Params_STRUCT_SIZE, 0);
  if (standin_api == LEGACY_API) return CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED;
  initialized = true;
  standin_api = PROFILER_API;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *p) {
  ENTER(CUpti_Device_GetChipName_Params_STRUCT_SIZE, p->deviceIndex);
  REQUIRE(initialized);
  p->pChipName = standin_chip(p->deviceIndex);
  return CUPTI_SUCCESS;
}

// From 13.1 on, the verdict on the model follows the struct of these headers.
CUptiResult cuptiProfilerDeviceSupported(CUpti_Profiler_DeviceSupported_Params *p) {
  size_t size = CUpti_Profiler_DeviceSupported_Params_STRUCT_SIZE;
  bool tells_sku = cupti_version() >= 130100 && p->structSize > size;
  ENTER(size + (tells_sku ? sizeof(int) : 0), p->cuDevice);
  REQUIRE(p->api == CUPTI_PROFILER_RANGE_PROFILING || p->api == CUPTI_PROFILER_PM_SAMPLING);
  p->architecture = p->sli = p->vGpu = p->confidentialCompute = p->cmp = p->wsl =
      CUPTI_PROFILER_CONFIGURATION_SUPPORTED;
  if (atoi(getenv("STANDIN_VIRTUAL") ?: "-1") == p->cuDevice) p->vGpu = CUPTI_PROFILER_CONFIGURATION_DISABLED;
  if (!strcmp(getenv("STANDIN_REFUSED") ?: "", p->api == CUPTI_PROFILER_PM_SAMPLING ? "sampler" : "range"))
    p->vGpu = CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED;
  int sku = atoi(getenv("STANDIN_SKU") ?: "3");
  if (tells_sku) memcpy((char *)p + size, &sku, sizeof sku);
  p->isSupported = sku == CUPTI_PROFILER_CONFIGURATION_SUPPORTED ? p->vGpu : sku;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params *p) {
  ENTER(CUpti_Profiler_GetCounterAvailability_Params_STRUCT_SIZE, p->ctx->device);
  REQUIRE(p->ctx->alive);
  if (standin_in_use[p->ctx->device]) return CUPTI_ERROR_HARDWARE_BUSY;
  p->counterAvailabilityImageSize = 16;
  return CUPTI_SUCCESS;
}

#define REQUIRE_OPTIONS                                                                             \
  REQUIRE(p->sizeofCounterDataImageOptions == CUpti_Profiler_CounterDataImageOptions_STRUCT_SIZE && \
          p->pOptions->counterDataPrefixSize == sizeof(raw_set))

CUptiResult cuptiProfilerCounterDataImageCalculateSize(CUpti_Profiler_CounterDataImage_CalculateSize_Params *p) {
  ENTER(CUpti_Profiler_CounterDataImage_CalculateSize_Params_STRUCT_SIZE, 0);
  REQUIRE_OPTIONS;
  p->counterDataImageSize = image_size(p->pOptions->maxNumRanges);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerCounterDataImageInitialize(CUpti_Profiler_CounterDataImage_Initialize_Params *p) {
  ENTER(CUpti_Profiler_CounterDataImage_Initialize_Params_STRUCT_SIZE, 0);
  REQUIRE_OPTIONS;
  REQUIRE(p->counterDataImageSize == image_size(p->pOptions->maxNumRanges));
  image_init(p->pCounterDataImage, (raw_set *)p->pOptions->pCounterDataPrefix, p->pOptions->maxNumRanges);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerCounterDataImageCalculateScratchBufferSize(
    CUpti_Profiler_CounterDataImage_CalculateScratchBufferSize_Params *p) {
  ENTER(CUpti_Profiler_CounterDataImage_CalculateScratchBufferSize_Params_STRUCT_SIZE, 0);
  p->counterDataScratchBufferSize = 8 * image_at(p->pCounterDataImage)->capacity;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerCounterDataImageInitializeScratchBuffer(
    CUpti_Profiler_CounterDataImage_InitializeScratchBuffer_Params *p) {
  ENTER(CUpti_Profiler_CounterDataImage_InitializeScratchBuffer_Params_STRUCT_SIZE, 0);
  memset(p->pCounterDataScratchBuffer, 0, 8 * image_at(p->pCounterDataImage)->capacity);
  return CUPTI_SUCCESS;
}

static CUptiResult begin_session(CUcontext context, uint8_t *image, size_t capacity, bool replays) {
  REQUIRE(capacity > 0 && capacity <= image_at(image)->capacity);
  if (standin_in_use[context->device]) return CUPTI_ERROR_HARDWARE_BUSY;
  standin_in_use[context->device] = true;
  sessions[context->device] = (struct session){.stage = IN_SESSION,
                                               .context_id = context->id,
                                               .image = image,
                                               .capacity = capacity,
                                               .replays = replays,
                                               .ranges = standin_new(capacity * sizeof(range))};
  return CUPTI_SUCCESS;
}

static void end_session(int device) {
  standin_delete(sessions[device].ranges);
  sessions[device].stage = CLOSED;
  standin_in_use[device] = false;
}

static void configure(struct session *s, const uint8_t *config) {
  s->config = (config_image *)config;
  REQUIRE(!s->config->sampled && (s->replays || s->config->passes <= 1));
}

static void push(struct session *s, CUcontext context, const char *name) {
  REQUIRE(!s->replays && s->pushed < s->capacity && strlen(name) < sizeof s->ranges->name);
  strcpy(s->ranges[s->pushed].name, name);
  TELL(KERNEL, .device = context->device, .context = context->id, .blocks = 1, .block_size = 2, .function = "WaitNs");
  memcpy(s->at_push, context->counted, sizeof(counts));
}

static void pop(struct session *s, CUcontext context) {
  range *r = &s->ranges[s->pushed++];
  r->collected = s->config->pass[0];
  for (int raw = 0; raw < RAW_COUNT; raw++)
    for (int i = 0; i < INSTANCES; i++) r->values[raw][i] = context->counted[raw][i] - s->at_push[raw][i];
  double pause = atof(getenv("STANDIN_PAUSE") ?: "0");
  r->values[DURATION][0] += pause;
  r->values[CYCLES_ELAPSED][0] += 4 * pause;
}

// Ranges of one name add up, also with what the image holds already.
static size_t decode(struct session *s, int device) {
  data_image *image = image_at(s->image);
  size_t dropped = standin_fault("dropRanges", device);
  for (size_t i = dropped; i < s->pushed; i++) {
    size_t slot = 0;
    while (slot < image->used && strcmp(image->ranges[slot].name, s->ranges[i].name)) slot++;
    REQUIRE(slot < image->capacity);
    if (slot == image->used) strcpy(image->ranges[image->used++].name, s->ranges[i].name);
    range_add(&image->ranges[slot], &s->ranges[i], &image->wanted);
  }
  dropped += s->dropped;
  s->pushed = s->dropped = 0;
  return dropped;
}

CUptiResult cuptiProfilerBeginSession(CUpti_Profiler_BeginSession_Params *p) {
  ENTER(CUpti_Profiler_BeginSession_Params_STRUCT_SIZE, p->ctx->device);
  REQUIRE(initialized && p->ctx->alive && p->pCounterDataScratchBuffer && p->maxLaunchesPerPass >= p->maxRangesPerPass);
  if (!strcmp(standin_chip(p->ctx->device), "GR900")) return CUPTI_ERROR_LEGACY_PROFILER_NOT_SUPPORTED;
  bool replays = wants_replay(p->range, p->replayMode);
  CUptiResult status = begin_session(p->ctx, p->pCounterDataImage, p->maxRangesPerPass, replays);
  if (!status) sessions[p->ctx->device].decodes_at_once = replays;
  return status;
}

CUptiResult cuptiProfilerEndSession(CUpti_Profiler_EndSession_Params *p) {
  STEP(EndSession, IN_SESSION, CLOSED);
  end_session(p->ctx->device);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerSetConfig(CUpti_Profiler_SetConfig_Params *p) {
  STEP(SetConfig, IN_SESSION, CONFIGURED);
  REQUIRE(p->configSize == sizeof(config_image) && !s->config);
  configure(s, p->pConfig);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerUnsetConfig(CUpti_Profiler_UnsetConfig_Params *p) {
  STEP(UnsetConfig, CONFIGURED, IN_SESSION);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerBeginPass(CUpti_Profiler_BeginPass_Params *p) {
  STEP(BeginPass, CONFIGURED, IN_PASS);
  REQUIRE(!s->replays && s->pushed == 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerEndPass(CUpti_Profiler_EndPass_Params *p) {
  STEP(EndPass, IN_PASS, CONFIGURED);
  p->allPassesSubmitted = true;
  return CUPTI_SUCCESS;
}

// A session that replays kernels has no passes of the caller's.
#define DISABLED (s->replays ? CONFIGURED : IN_PASS)

CUptiResult cuptiProfilerEnableProfiling(CUpti_Profiler_EnableProfiling_Params *p) {
  STEP(EnableProfiling, DISABLED, ENABLED);
  p->ctx->replaying = s->replays;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerDisableProfiling(CUpti_Profiler_DisableProfiling_Params *p) {
  if (p->ctx) p->ctx->replaying = false;
  STEP(DisableProfiling, ENABLED, DISABLED);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerPushRange(CUpti_Profiler_PushRange_Params *p) {
  STEP(PushRange, ENABLED, IN_RANGE);
  REQUIRE(strlen(p->pRangeName) == p->rangeNameLength);
  push(s, p->ctx, p->pRangeName);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerPopRange(CUpti_Profiler_PopRange_Params *p) {
  STEP(PopRange, IN_RANGE, ENABLED);
  pop(s, p->ctx);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerFlushCounterData(CUpti_Profiler_FlushCounterData_Params *p) {
  STEP(FlushCounterData, CONFIGURED, CONFIGURED);
  REQUIRE(!s->replays);
  p->numRangesDropped = decode(s, p->ctx->device);
  return CUPTI_SUCCESS;
}

// Like the real one, a range profiler takes the GPU only at its first Start.
struct CUpti_RangeProfiler_Object {
  CUcontext context;
  unsigned long long id;
  size_t capacity;
  const uint8_t *config;
  uint8_t *image;
  bool started, replays;
};

// Begins a function of the range profiler o, whose GPU has the session s.
#define ENTER_RANGE(params)                                                                           \
  ENTER(CUpti_RangeProfiler_##params##_Params_STRUCT_SIZE, p->pRangeProfilerObject->context->device); \
  CUpti_RangeProfiler_Object *o = p->pRangeProfilerObject;                                            \
  __attribute__((unused)) struct session *s = &sessions[o->context->device];                          \
  REQUIRE(o->context->alive && o->context->id == o->id)
#define MOVE(from, to)                     \
  REQUIRE(o->started && s->stage == from); \
  s->stage = to

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *p) {
  ENTER(CUpti_RangeProfiler_Enable_Params_STRUCT_SIZE, p->ctx->device);
  REQUIRE(initialized && p->ctx->alive);
  p->pRangeProfilerObject = standin_new(sizeof *p->pRangeProfilerObject);
  *p->pRangeProfilerObject = (CUpti_RangeProfiler_Object){p->ctx, p->ctx->id};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params *p) {
  ENTER_RANGE(GetCounterDataSize);
  REQUIRE(p->numMetrics > 0 && strchr(p->pMetricNames[p->numMetrics - 1], '.'));
  o->capacity = p->maxNumOfRanges;
  p->counterDataSize = image_size(o->capacity);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(CUpti_RangeProfiler_CounterDataImage_Initialize_Params *p) {
  ENTER_RANGE(CounterDataImage_Initialize);
  REQUIRE(p->counterDataSize == image_size(o->capacity));
  raw_set all = every_raw();
  image_init(p->pCounterData, &all, o->capacity);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *p) {
  ENTER_RANGE(SetConfig);
  REQUIRE(!o->config && p->maxRangesPerPass == o->capacity && p->numNestingLevels == 1);
  o->replays = wants_replay(p->range, p->replayMode);
  o->config = p->pConfig;
  o->image = p->pCounterDataImage;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *p) {
  ENTER_RANGE(Start);
  if (!o->started) {
    if (begin_session(o->context, o->image, o->capacity, o->replays)) return CUPTI_ERROR_HARDWARE_BUSY;
    configure(s, o->config);
    s->stage = CONFIGURED;
    o->started = true;
  }
  REQUIRE(s->pushed == 0);
  MOVE(CONFIGURED, ENABLED);
  o->context->replaying = o->replays;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params *p) {
  ENTER_RANGE(PushRange);
  MOVE(ENABLED, IN_RANGE);
  push(s, o->context, p->pRangeName);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params *p) {
  ENTER_RANGE(PopRange);
  MOVE(IN_RANGE, ENABLED);
  pop(s, o->context);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *p) {
  ENTER_RANGE(Stop);
  o->context->replaying = false;
  MOVE(ENABLED, CONFIGURED);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *p) {
  ENTER_RANGE(DecodeData);
  MOVE(CONFIGURED, CONFIGURED);
  p->numOfRangeDropped = decode(s, o->context->device);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params *p) {
  ENTER(CUpti_RangeProfiler_GetCounterDataInfo_Params_STRUCT_SIZE, 0);
  p->numTotalRanges = image_at(p->pCounterDataImage)->used;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params *p) {
  ENTER_RANGE(Disable);
  if (o->started) {
    REQUIRE(s->stage == CONFIGURED);
    end_session(o->context->device);
  }
  standin_delete(o);
  return CUPTI_SUCCESS;
}
