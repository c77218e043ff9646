// A stand-in libcuda. It knows the project's kernels by name, and a launch lands
// wholly on one instance of each unit, the next one each time.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "model.h"

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static char chips[MAX_DEVICES][8];
static int physical[MAX_DEVICES], device_count = -1, launches[MAX_DEVICES];
static struct CUctx_st primaries[MAX_DEVICES], created[16];
static unsigned long long last_id;
static size_t objects;
void (*standin_replay)(CUcontext, const driver_event *, launch_origin, int, const double *);
void (*standin_on_launch)(int, int, const double *);
static __thread CUcontext stack[16];
static __thread int depth;

void standin_lock(void) { pthread_mutex_lock(&mutex); }

void standin_unlock(int *unused) {
  (void)unused;
  pthread_mutex_unlock(&mutex);
}

void *standin_new(size_t size) {
  LOCKED;
  objects++;
  return calloc(1, size);
}

void standin_delete(void *object) {
  LOCKED;
  REQUIRE(object && objects > 0);
  objects--;
  free(object);
}

const char *standin_chip(int device) {
  REQUIRE(device >= 0 && device < device_count);
  return chips[physical[device]];
}

bool standin_is_first_gpu(int device) { return physical[device] == 0; }

int standin_device_at(int number) {
  for (int device = 0; device < device_count; device++)
    if (physical[device] == number) return device;
  return -1;
}

// The stand-in NVML asks this, to list the process.
bool standin_has_context_at(int number) {
  LOCKED;
  int device = standin_device_at(number);
  bool has = device >= 0 && primaries[device].alive;
  for (size_t i = 0; i < sizeof created / sizeof *created; i++) has |= created[i].alive && created[i].device == device;
  return has;
}

bool standin_in_use[MAX_DEVICES];

tracer_link cuda_link;
void (*standin_on_call)(const char *, bool, CUcontext, const launched *);
_Atomic int standin_callbacks_made; // for the tests
static __thread launched launching;
static int captures;
static __thread bool in_host_function;
static CUcontext _Atomic awaits_partner;

static void call_back(const char *function, bool exit) {
  REQUIRE(!in_host_function);
  if (standin_on_call) standin_on_call(function, exit, depth ? stack[depth - 1] : NULL, &launching);
}

static void end_of_call(const char **name) {
  call_back(*name, true);
  TELL(CALL_ENDS, .function = *name);
}

#undef TRACED
#define TRACED                                                         \
  __attribute__((cleanup(end_of_call))) const char *traced = __func__; \
  TELL(CALL_BEGINS, .function = traced);                               \
  call_back(traced, false)

// A callback may make calls of its own, so each call brings its arguments back for its exit.
static void restore(const launched *own) { launching = *own; }

#define WITH_ARGUMENTS(...)            \
  launching = (launched){__VA_ARGS__}; \
  const launched own_arguments = launching
#define TRACED_WITH(...)       \
  WITH_ARGUMENTS(__VA_ARGS__); \
  TRACED;                      \
  __attribute__((cleanup(restore))) const launched for_exit = own_arguments

void standin_await_partner(CUcontext context) {
  while (context && awaits_partner == context) usleep(1000);
}

static __thread bool injecting;

static void inject(void) {
  if (!getenv("CUDA_INJECTION64_PATH")) return;
  void *tool = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  if (!tool) return; // the real driver goes on without a word too
  int (*initialize)(void) = dlsym(tool, "InitializeInjection");
  injecting = true;
  REQUIRE(initialize && initialize() == 1);
  injecting = false;
}

CUresult cuInit(unsigned flags) {
  static pthread_once_t injected = PTHREAD_ONCE_INIT;
  REQUIRE(!injecting);
  pthread_once(&injected, inject);
  LOCKED;
  REQUIRE(flags == 0);
  MAY_FAIL(0);
  if (device_count >= 0) return CUDA_SUCCESS;
  const char *list = getenv("STANDIN_CHIPS") ?: "SIM100",
             *visible = getenv("CUDA_VISIBLE_DEVICES") ?: "0,1,2,3,4,5,6,7";
  int installed = 0, count = 0, used, number;
  while (sscanf(list, "%7[^,]%n", chips[installed], &used) == 1) {
    installed++;
    list += used + (list[used] == ',');
  }
  while (sscanf(visible, "%d%n", &number, &used) == 1 && number < installed) {
    physical[count++] = number;
    visible += used + (visible[used] == ',');
  }
  if (count == 0) return CUDA_ERROR_NO_DEVICE;
  device_count = count;
  LINK.initialized = true;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult status, const char **name) {
  (void)status;
  *name = "CUDA_ERROR_SIMULATED";
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  TRACED;
  *version = 12090;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  REQUIRE(device_count > 0);
  *count = device_count;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int number) {
  *device = number;
  return number < device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  const char *chip = standin_chip(device);
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    *value = !strcmp(chip, "OLD60") ? 6 : !strcmp(chip, "SIM100") ? 7 : 9;
    break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = 0; break;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = INSTANCES; break;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: *value = 2048; break;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: *value = 32; break;
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: *value = 65536; break;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: *value = SHARED_PER_SM; break;
  case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: *value = !strcmp(chip, "SIM200") ? 1024 : 0; break;
  case CU_DEVICE_ATTRIBUTE_MPS_ENABLED: *value = getenv("STANDIN_MPS") != NULL; break;
  default: REQUIRE(attribute == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE); *value = 1 << 20;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  snprintf(name, size, "Simulated %s", standin_chip(device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
  memset(uuid, 0x11 * (physical[device] + 1), sizeof *uuid);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  cuDeviceGetUuid(uuid, device);
  if (getenv("STANDIN_MIG")) uuid->bytes[15] = (char)0xa0;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *address, int size, CUdevice device) {
  snprintf(address, size, "0000:%02X:00.0", FIRST_BUS + physical[device]);
  return CUDA_SUCCESS;
}

#include "cuda_resources.h"

static void begin_life(CUcontext context, CUdevice device) {
  *context = (struct CUctx_st){.alive = true, .device = device, .retained = context->retained, .id = ++last_id};
  objects++;
  TELL(NEW_CONTEXT, .device = device, .context = context->id);
}

static void end_life(CUcontext context) {
  objects -= context->alive;
  context->alive = false;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  TRACED_WITH({(uintptr_t)context, device});
  LOCKED;
  MAY_FAIL(device);
  *context = &primaries[device];
  if (!(*context)->alive) begin_life(*context, device);
  (*context)->retained++;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  TRACED_WITH({device});
  if (primaries[device].retained == 1) tell_of_end(&primaries[device]);
  LOCKED;
  REQUIRE(primaries[device].retained > 0);
  if (--primaries[device].retained == 0) end_life(&primaries[device]);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
  LOCKED;
  *flags = 0;
  *active = primaries[device].alive;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  TRACED_WITH({device});
  tell_of_end(&primaries[device]);
  LOCKED;
  end_life(&primaries[device]);
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  TRACED;
  REQUIRE(context && depth < 16);
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  REQUIRE(depth > 0);
  *context = stack[--depth];
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  TRACED;
  *context = depth ? stack[depth - 1] : NULL;
  return LINK.initialized ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

// Like the real driver, it hands out the handle of a destroyed context again.
CUresult cuCtxCreate(CUcontext *context, unsigned flags, CUdevice device) {
  LOCKED;
  REQUIRE(flags == 0);
  for (*context = created; (*context)->alive; ++*context) {
  }
  begin_life(*context, device);
  (*context)->green = getenv("STANDIN_GREEN") != NULL;
  return cuCtxPushCurrent(*context);
}

CUresult cuCtxDestroy(CUcontext context) {
  TRACED_WITH({(uintptr_t)context});
  tell_of_end(context);
  LOCKED;
  end_life(context);
  if (depth && stack[depth - 1] == context) depth--;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  LOCKED;
  *id = context->id;
  return context->alive ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

#define LOCKED_IN_CONTEXT \
  LOCKED;                 \
  if (!depth || !stack[depth - 1]->alive) return CUDA_ERROR_INVALID_CONTEXT
#define NEEDS_CONTEXT \
  TRACED;             \
  LOCKED_IN_CONTEXT
#define NEEDS_CONTEXT_WITH(...) \
  TRACED_WITH(__VA_ARGS__);     \
  LOCKED_IN_CONTEXT
#define HERE .device = stack[depth - 1]->device, .context = stack[depth - 1]->id

CUresult cuCtxGetDevice(CUdevice *device) {
  NEEDS_CONTEXT;
  *device = stack[depth - 1]->device;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx *green) {
  NEEDS_CONTEXT;
  REQUIRE(!stream);
  MAY_FAIL(stack[depth - 1]->device);
  *green = stack[depth - 1]->green ? (CUgreenCtx)stack[depth - 1] : NULL;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  standin_await_partner(depth ? stack[depth - 1] : NULL);
  NEEDS_CONTEXT;
  REQUIRE(!captures);
  MAY_FAIL(stack[depth - 1]->device);
  TELL(WAIT, HERE, .detail = 4);
  return CUDA_SUCCESS;
}

typedef struct {
  CUhostFn function;
  void *data;
} host_call;

static void *run_host_function(void *call) {
  in_host_function = true;
  ((host_call *)call)->function(((host_call *)call)->data);
  return NULL;
}

// The function runs on a thread of the driver, where no call of the driver is allowed.
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
  pthread_t thread;
  REQUIRE(!pthread_create(&thread, NULL, run_host_function, &(host_call){function, data}));
  pthread_join(thread, NULL);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *ptx) {
  tell_of_module(MODULE_LOADED, ptx);
  NEEDS_CONTEXT;
  *module = (CUmodule)strdup(ptx);
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  tell_of_module(MODULE_UNLOADS, (char *)module);
  NEEDS_CONTEXT;
  free(module);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *memory, size_t size) {
  NEEDS_CONTEXT;
  *memory = size;
  TELL(MEMORY, HERE, .detail = 1, .bytes = size);
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr memory) {
  NEEDS_CONTEXT;
  REQUIRE(memory);
  TELL(MEMORY, HERE, .detail = 2, .bytes = memory);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  NEEDS_CONTEXT;
  REQUIRE(to && from && !stack[depth - 1]->replaying);
  TELL(COPY, HERE, .detail = 1, .bytes = size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
  NEEDS_CONTEXT;
  REQUIRE(to && from);
  TELL(COPY, HERE, .detail = 2, .bytes = size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  NEEDS_CONTEXT;
  REQUIRE(to && from);
  TELL(COPY, HERE, .detail = 8, .bytes = size);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  NEEDS_CONTEXT;
  REQUIRE(to);
  TELL(FILL, HERE, .bytes = size);
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  NEEDS_CONTEXT;
  *total = 1ul << 40;
  *free = *total - (objects << 20);
  return CUDA_SUCCESS;
}

// What one thread of each kernel does.
static const struct CUfunc_st {
  const char *name;
  int instructions, loaded, stored, fadd, ffma, dfma;
} kernels[] = {
    {"axpy", 22, 8, 4, 0, 1, 0},          {"daxpy", 24, 16, 8, 0, 0, 1},        {"add", 20, 4, 4, 1, 0, 0},
    {"chain16", 15 + 16, 4, 4, 16, 0, 0}, {"chain48", 15 + 48, 4, 4, 48, 0, 0}, {"fill", 9, 0, 4, 0, 0, 0},
    {"evict", 9, 16, 0, 0, 0, 0},         {"add_longer", 21, 4, 4, 2, 0, 0},    {"strided", 22, 64, 32, 0, 1, 0},
    {"meet", 9, 4, 4, 0, 0, 0},
};

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  NEEDS_CONTEXT;
  REQUIRE(strstr((char *)module, name));
  for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
    if (!strcmp(name, kernels[i].name)) {
      *function = (CUfunction)&kernels[i];
      return CUDA_SUCCESS;
    }
  return CUDA_ERROR_NOT_FOUND;
}

// A stream only matters while it captures, and a graph is a list of launches.
typedef struct {
  CUfunction kernel;
  unsigned blocks, block_size, threads, rounds;
} launch;

struct CUgraph_st {
  int count;
  bool is_prepared;
  launch launches[10000];
};

struct CUstream_st {
  CUgraph capture;
};

static const char *symbol_of(CUfunction kernel) {
  if (!strcmp(kernel->name, "axpy")) return getenv("STANDIN_SYMBOL") ?: kernel->name;
  if (!strcmp(kernel->name, "meet")) return getenv("STANDIN_PARTNER") ?: kernel->name;
  return kernel->name;
}

static void run(launch l, launch_origin origin, int place_in_graph) {
  if (getenv("STANDIN_SILENT")) return;
  const driver_event event = {KERNEL, HERE, .detail = place_in_graph, .blocks = l.blocks, .block_size = l.block_size,
                              .function = symbol_of(l.kernel)};
  if (LINK.tell) LINK.tell(&event);
  CUcontext context = stack[depth - 1];
  CUfunction kernel = l.kernel;
  bool looping = !strncmp(kernel->name, "add", 3);
  double threads = l.threads, rounds = l.rounds, blocks = l.blocks, warps = blocks * (l.block_size / 32),
         cycles = 100 + warps;
  double added[RAW_COUNT] = {
      [WARPS] = warps,
      [BLOCKS] = blocks,
      [INSTRUCTIONS] = warps * kernel->instructions,
      [CYCLES_ACTIVE] = cycles,
      [CYCLES_ELAPSED] = 8 * cycles,
      [DURATION] = 2 * cycles,
      [BYTES_LOADED] = threads * kernel->loaded,
      [BYTES_STORED] = threads * kernel->stored,
      [DRAM_READ] = threads * kernel->loaded,
      [HITS] = looping ? warps : 0,
      [LOOKUPS] = warps,
      [GIVEN] = strtod(getenv("STANDIN_VALUE") ?: "0", NULL),
      [FADD] = threads * rounds * kernel->fadd,
      [FFMA] = threads * kernel->ffma,
      [DFMA] = threads * kernel->dfma,
      [PIPE] = warps,
      [NVLINK] = blocks,
      [TENSOR] = blocks,
  };
  // CUPTI does not patch the kernels of a graph, unless it replays them.
  if (origin != BY_ITSELF && !stack[depth - 1]->replaying) added[FADD] = added[FFMA] = added[DFMA] = 0;
  // A serialised kernel does not start before its partner in the same context has ended.
  bool is_held_up = awaits_partner == context && LINK.kernels_serialised;
  if (!strcmp(kernel->name, "meet") && !is_held_up) awaits_partner = awaits_partner ? NULL : context;
  if (LINK.kernels_instrumented) added[INSTRUCTIONS] *= 1.5;
  static CUfunction previous;
  if (getenv("STANDIN_CACHED") && kernel == previous) added[DRAM_READ] = 0;
  previous = kernel;
  int instance = launches[context->device]++ % INSTANCES;
  for (int raw = 0; raw < RAW_COUNT; raw++) context->counted[raw][instance] += added[raw];
  if (standin_on_kernel) standin_on_kernel(context, last_module, symbol_of(kernel), warps);
  if (standin_replay) standin_replay(context, &event, origin, instance, added);
  if (standin_on_launch) standin_on_launch(context->device, instance, added);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned block_size,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **arguments,
                        void **extra) {
  launching = (launched){{(uintptr_t)kernel}, symbol_of(kernel)};
  const unsigned sizes[] = {blocks, grid_y, grid_z, block_size, block_y, block_z};
  memcpy(&launching.arguments[1], sizes, sizeof sizes);
  TRACED;
  if (getenv("STANDIN_LAUNCH_MS")) usleep(1000 * atoi(getenv("STANDIN_LAUNCH_MS")));
  LOCKED_IN_CONTEXT;
  REQUIRE(grid_y * grid_z * block_y * block_z == 1 && !shared && !extra);
  launch l = {kernel, blocks, block_size, blocks * block_size, 1};
  if (!strncmp(kernel->name, "add", 3)) {
    l.threads = *(unsigned *)arguments[2];
    l.rounds = *(unsigned *)arguments[3];
  }
  if (stream && stream->capture)
    stream->capture->launches[stream->capture->count++] = l;
  else
    run(l, BY_ITSELF, 0);
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction kernel, int block_size, size_t shared) {
  NEEDS_CONTEXT;
  REQUIRE((uintptr_t)kernel == launching.arguments[0] && !shared);
  *blocks = 2048 / block_size;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  NEEDS_CONTEXT;
  REQUIRE(flags == CU_STREAM_NON_BLOCKING);
  *stream = standin_new(sizeof **stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  NEEDS_CONTEXT;
  standin_delete(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  NEEDS_CONTEXT;
  (void)mode;
  captures++;
  stream->capture = standin_new(sizeof *stream->capture);
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  NEEDS_CONTEXT;
  captures--;
  *graph = stream->capture;
  stream->capture = NULL;
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  NEEDS_CONTEXT;
  standin_delete(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec graph) {
  NEEDS_CONTEXT_WITH({(uintptr_t)graph});
  standin_delete(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
  NEEDS_CONTEXT_WITH({(uintptr_t)executable, (uintptr_t)graph});
  REQUIRE(flags == 0);
  *executable = memcpy(standin_new(sizeof *graph), graph, sizeof *graph);
  ((CUgraph)*executable)->is_prepared = stack[depth - 1]->replaying;
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  NEEDS_CONTEXT_WITH({(uintptr_t)executable});
  (void)stream;
  CUgraph graph = (CUgraph)executable;
  for (int i = 0; i < graph->count; i++) run(graph->launches[i], graph->is_prepared ? IN_PREPARED_GRAPH : IN_GRAPH, i);
  return CUDA_SUCCESS;
}

// Only hardware has times to compare.
CUresult cuEventCreate(CUevent *event, unsigned flags) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuEventDestroy(CUevent event) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuEventRecord(CUevent event, CUstream stream) { return CUDA_ERROR_NOT_SUPPORTED; }

#undef cuEventElapsedTime

CUresult cuEventElapsedTime(float *time, CUevent start, CUevent end) { return CUDA_ERROR_NOT_SUPPORTED; }

#include "cuda_graphs.h"
#include "cuda_records.h"
