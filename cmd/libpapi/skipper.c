//go:build cgo

// Skipping launches in C. Entering Go before and after a launch costs more than the launch itself.
// Go decides which kernels may be skipped, and how many launches. This file only counts them.
#define _GNU_SOURCE
#include "skipper.h"

#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "guest_internal.h"

#pragma GCC visibility push(hidden)

// CUPTI's numbers for the driver's callbacks, and for the callback at the end of a call.
enum { DRIVER_API = 1, API_EXIT = 1 };
// Go takes the launches with higher ids, those of further kernels, and all while more threads are inside ranges.
enum { MAX_IDS = 2048, MAX_KERNELS = 4096, MAX_THREADS = 256 };

// The first members of what CUPTI tells a callback. symbol is valid only for the launch of a kernel.
typedef struct {
  uint32_t site;
  const void *function_name, *arguments, *result;
  const char *symbol;
} callback_data;

static _Atomic uintptr_t intercepted;
static atomic_bool is_launch[MAX_IDS];

// The lock guards the variables below it. Nothing waits under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// These are trees of symbols, which are never freed.
static void *eligible_kernels, *filtered_kernels;
static int kernel_count;
static bool is_started;
static int64_t most_skipped, skipped;
static int32_t eligible_threads[MAX_THREADS];
static size_t eligible_thread_count;

static atomic_int pending;
// in_skipped_launch is true between the two callbacks of a launch that this thread has skipped.
static __thread bool in_skipped_launch;

static int compare_symbols(const void *a, const void *b) { return strcmp(a, b); }

void skipper_intercept(uintptr_t callback, uint32_t launch_id) {
  if (launch_id < MAX_IDS) is_launch[launch_id] = true;
  intercepted = callback;
}

// A kernel for which there is no memory is left to Go.
void skipper_add_kernel(const char *symbol, size_t length, bool eligible) {
  char *copy = strndup(symbol, length);
  if (!copy) return;
  char **stored = NULL;
  pthread_mutex_lock(&lock);
  if (kernel_count < MAX_KERNELS)
    stored = tsearch(copy, eligible ? &eligible_kernels : &filtered_kernels, compare_symbols);
  bool is_new = stored && *stored == copy;
  if (is_new) kernel_count++;
  pthread_mutex_unlock(&lock);
  if (!is_new) free(copy);
}

void skipper_start(int64_t limit, const int32_t *threads, size_t thread_count) {
  if (thread_count > MAX_THREADS) return;
  pthread_mutex_lock(&lock);
  is_started = true;
  most_skipped = limit;
  eligible_thread_count = thread_count;
  for (size_t i = 0; i < thread_count; i++) eligible_threads[i] = threads[i];
  pthread_mutex_unlock(&lock);
}

int64_t skipper_stop(void) {
  pthread_mutex_lock(&lock);
  int64_t result = skipped;
  is_started = false;
  skipped = 0;
  pthread_mutex_unlock(&lock);
  return result;
}

int skipper_pending(void) { return pending; }

static bool is_thread_eligible_locked(void) {
  if (eligible_thread_count == 0) return true;
  pid_t self = thread_id();
  for (size_t i = 0; i < eligible_thread_count; i++) {
    if (eligible_threads[i] == self) return true;
  }
  return false;
}

// skip_locked says whether a launch of the kernel is skipped, and counts it if it is eligible.
static bool skip_locked(const char *symbol) {
  if (!is_started) return false;
  if (tfind(symbol, &filtered_kernels, compare_symbols)) return true;
  if (!tfind(symbol, &eligible_kernels, compare_symbols)) return false;
  if (!is_thread_eligible_locked()) return true;
  if (skipped == most_skipped) return false;
  skipped++;
  return true;
}

static bool begin_launch(const char *symbol) {
  pthread_mutex_lock(&lock);
  in_skipped_launch = skip_locked(symbol);
  if (in_skipped_launch) pending++;  // This is under the lock, so that it cannot rise after skipper_stop.
  pthread_mutex_unlock(&lock);
  return in_skipped_launch;
}

static bool end_launch(void) {
  if (!in_skipped_launch) return false;
  in_skipped_launch = false;
  pending--;
  return true;
}

bool skipper_takes(uintptr_t callback, uint32_t domain, uint32_t id, const void *data) {
  if (callback != intercepted || domain != DRIVER_API || id >= MAX_IDS || !is_launch[id]) return false;
  if (is_forked()) return false;  // A thread of the parent may have held the lock.
  const callback_data *call = data;
  if (call->site == API_EXIT) return end_launch();
  return call->symbol && begin_launch(call->symbol);
}

#pragma GCC visibility pop
