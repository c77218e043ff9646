// The simulated machine that the stand-ins for NVIDIA's libraries share. They are built
// against its own headers. standin.h has more variables.
//
// STANDIN_CHIPS    the chip of each GPU, such as "SIM100,SIM200". OLD60, SIM100 and SIM200 have compute
//                  capability 6.0, 7.0 and 9.0. GR900 comes after Blackwell, and has no Profiler API
// STANDIN_VALUE    what a launch adds to sim__given
// STANDIN_SILENT   launches count nothing
// STANDIN_VIRTUAL  the number of a GPU that cannot be profiled
// STANDIN_CUPTI_VERSION  the API version. Before 26, the sampler counts the machine's first GPU
// STANDIN_REFUSED  "range" or "sampler": CUPTI supports only the other
// STANDIN_SKU      the support level of the model, which CUPTI tells from API version 130100 on
// STANDIN_GREEN    a context that is created stands for one that was made from a green context
// STANDIN_LINKED   the GPUs have a link, which only the sampler's availability image shows
// STANDIN_NO_PERFWORKS  Perfworks must not be initialised
// STANDIN_MPS      the GPUs are shared through MPS
// STANDIN_MIG      each GPU is a MIG compute instance that shares its DRAM with others
// STANDIN_UNSCHEDULABLE  raw counters that the scheduler refuses, each followed by ","
// STANDIN_CACHED   a kernel that has just run reads nothing from DRAM
// STANDIN_SPILLS   there are counters of local loads and stores, and each warp makes one such load
// STANDIN_LAUNCH_MS  how long cuLaunchKernel waits between its first callback and its kernel
// STANDIN_SYMBOL   what callbacks call the kernel axpy
// STANDIN_PARTNER  what callbacks call the kernel meet, which ends only when a second one has been launched, on any GPU
// STANDIN_PAUSE    nanoseconds by which a range is longer than its kernels, as on hardware
// STANDIN_BUFFER   how many samples the hardware buffer holds
#pragma once
#include <cuda.h>
#include <time.h>

#include "standin.h"

enum raw {
  WARPS,
  BLOCKS,
  INSTRUCTIONS,
  CYCLES_ACTIVE,
  CYCLES_ELAPSED,
  DURATION,
  BYTES_LOADED,
  BYTES_STORED,
  DRAM_READ,
  HITS,
  LOOKUPS,
  GIVEN,
  FADD,
  FFMA,
  DFMA,
  PIPE,
  NVLINK,
  TENSOR,
  FIRST_FILLER,
  RAW_COUNT = 99
};

enum { INSTANCES = 4, MAX_PASSES = 3, MAX_DEVICES = 8, FIRST_BUS = 0x3a, SHARED_PER_SM = 64 << 10 };

typedef double counts[RAW_COUNT][INSTANCES];

typedef struct {
  bool has[RAW_COUNT];
} raw_set;

typedef struct {
  bool sampled;
  int passes;
  raw_set pass[MAX_PASSES];
} config_image;

typedef struct {
  char name[32];
  raw_set collected;
  counts values;
  uint64_t start, end;
} range;

typedef struct {
  uint32_t magic;
  raw_set wanted;
  size_t capacity, used, begun, completed;
  range ranges[];
} data_image;

enum { IMAGE_MAGIC = 0x51A0D1 };

struct CUctx_st {
  bool alive, green;
  bool replaying; // CUPTI may restore its memory at any moment, which would undo a copy
  int device, retained;
  unsigned long long id;
  counts counted;
};

// In libcuda.
void standin_lock(void);
void standin_unlock(int *);
extern tracer_link cuda_link;
#define LINK cuda_link
const char *standin_chip(int device);
bool standin_is_first_gpu(int device);
int standin_device_at(int physical); // -1 if that GPU is hidden
// A GPU has a session or a sampler, not both.
extern bool standin_in_use[MAX_DEVICES];
void *standin_new(size_t size); // shows as used GPU memory until it is deleted
void standin_delete(void *object);

// The first arguments of a call, as CUPTI's parameter structs have them, and a kernel's name.
typedef struct {
  uintptr_t arguments[4];
  const char *symbol;
} launched;

// Comes before and after each traced call, with no lock held.
extern void (*standin_on_call)(const char *function, bool exit, CUcontext context, const launched *last);
// A graph is prepared if it was instantiated while replay was enabled.
typedef enum { BY_ITSELF, IN_GRAPH, IN_PREPARED_GRAPH } launch_origin;
// Comes for each kernel that runs, with what it adds to one instance of each unit.
extern void (*standin_replay)(CUcontext, const driver_event *, launch_origin, int instance,
                              const double added[RAW_COUNT]);
extern void (*standin_on_launch)(int device, int instance, const double added[RAW_COUNT]);

enum resource_event { MODULE_LOADED, MODULE_UNLOADS, CONTEXT_ENDS };

// The first comes with no lock held. A module's code is its PTX, and LINE_INFORMATION if it has that.
extern void (*standin_on_resource)(enum resource_event, CUcontext, const char *code, size_t size);
extern void (*standin_on_kernel)(CUcontext, uint64_t module_checksum, const char *symbol, unsigned warps);
#define LINE_INFORMATION ".debug_line"

static inline uint64_t checksum(const char *code, size_t size) {
  uint64_t sum = 0;
  while (size--) sum = 31 * sum + *code++;
  return sum;
}

// Returns when no kernel of the context is waiting for its partner. No lock may be held.
void standin_await_partner(CUcontext context);

// A process has one of these.
extern enum api { NO_API, PROFILER_API, LEGACY_API } standin_api;

#define LOCKED    \
  standin_lock(); \
  __attribute__((cleanup(standin_unlock), unused)) int locked = 0
// Begins a function that takes the parameter struct p.
#define ENTER(size, device)                           \
  LOCKED;                                             \
  REQUIRE(p->structSize == size && p->pPriv == NULL); \
  MAY_FAIL(device)

// CUPTI's clock.
static inline uint64_t standin_now(void) {
  struct timespec t;
  clock_gettime(CLOCK_REALTIME, &t);
  return t.tv_sec * 1000000000ul + t.tv_nsec;
}

static inline int cupti_version(void) { return atoi(getenv("STANDIN_CUPTI_VERSION") ?: "28"); }

static inline size_t image_size(size_t ranges) { return sizeof(data_image) + ranges * sizeof(range); }

static inline void image_init(uint8_t *bytes, const raw_set *wanted, size_t ranges) {
  memset(bytes, 0, image_size(ranges));
  *(data_image *)bytes = (data_image){IMAGE_MAGIC, *wanted, ranges, 0};
}

static inline data_image *image_at(const uint8_t *bytes) {
  REQUIRE(bytes && ((data_image *)bytes)->magic == IMAGE_MAGIC);
  return (data_image *)bytes;
}

static inline void range_add(range *to, const range *from, const raw_set *wanted) {
  for (int raw = 0; raw < RAW_COUNT; raw++) {
    if (!from->collected.has[raw] || !wanted->has[raw]) continue;
    to->collected.has[raw] = true;
    for (int i = 0; i < INSTANCES; i++) to->values[raw][i] += from->values[raw][i];
  }
}

static inline raw_set every_raw(void) {
  raw_set all;
  for (int raw = 0; raw < RAW_COUNT; raw++) all.has[raw] = true;
  return all;
}
