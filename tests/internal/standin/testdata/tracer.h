// The activity calls of both vendors. Work is unfinished until its context is waited for, or
// until a queue's length of other work follows. Buffers come back on a thread of the library.
//
// The including file defines API(name), LINK, Result, Handle and Context; the *_type of each
// argument that is an enum; and the functions that are declared below.
//
// STANDIN_RECORDS is one of:
//   dropped    memsets do not fit             truncated  a buffer ends within its last record
//   unknown    other kinds lie between ours   garbled    a memset's kind is none that exists
//   withheld   no buffer comes back           untraced   the driver's calls have no records
//   split      a wait's record ends a buffer  stale      after the first session, graphs keep their first number
//   unordered  each thread numbers its calls  moved      the members of work lie 8 bytes further on
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "timing.h"

enum {
  OK = 0,
  INVALID_PARAMETER = 1,
  INVALID_OPERATION = 7,
  LIMIT_REACHED = 12,
  INCOMPATIBLE = 14,
  INVALID_KIND = 21,
  SLOT_TAKEN = 39
};

enum {
  K_COPY = 1,
  K_FILL,
  K_SERIAL,
  K_DRIVER,
  K_RUNTIME,
  K_CONTEXT = 9,
  K_KERNEL,
  K_OVERHEAD = 17,
  K_PEER = 22,
  K_WAIT = 38,
  K_EXTERNAL,
  K_MEMORY = 49,
  K_GREEN = 59
};

enum { QUEUE_LENGTH = 1000, KERNEL_NANOSECONDS_A_BLOCK = 2, TRANSFER_NANOSECONDS = 100, QUEUED_NANOSECONDS = 7 };

typedef struct {
  const driver_event *what;
  uint32_t correlation, callback;
  uint64_t start, end, queued, external;
  bool in_graph;
} entry;

static size_t size_of_kind(uint32_t kind); // 0 for one that does not exist
static void write_record(void *to, uint32_t kind, const entry *);
static bool is_made(uint32_t kind, const entry *);
static const char *const *callback_names(uint32_t domain, uint32_t *count);

typedef struct buffer {
  uint8_t *bytes;
  size_t size, used;
  int unfinished;
  bool closed;
  struct buffer *next, **writer;
} buffer;

typedef struct {
  buffer *in;
  uint64_t *times, start, end;
  int context;
} pending;

// The mutex guards the buffers, the queue and the subscription.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static void (*request)(uint8_t **, size_t *, size_t *);
static void (*complete)(Context, uint32_t, uint8_t *, size_t, size_t);
static bool enabled[64], subscribed, latency;
// A subscriber that shares has to use the versioned calls, and may have other tools beside it.
static bool shared;
static int other_tools;
static __thread bool in_versioned_call;
static callback_type subscriber;
static void (*on_unsubscribe)(void);
static buffer *held, *due, *writers[1024];
static pending queue[QUEUE_LENGTH];
static size_t dropped, queued, oldest;
static int on_the_way, threads, sessions, forced_flushes;
static uint32_t last_correlation = UINT32_MAX - 50; // so that it wraps round
static __thread entry call;
static __thread uint64_t externals[8];
static __thread int external_count, thread_number;

static void unlock(int *unused) {
  (void)unused;
  pthread_mutex_unlock(&mutex);
}

#define TRACER_LOCKED         \
  pthread_mutex_lock(&mutex); \
  __attribute__((cleanup(unlock), unused)) int tracer_locked = 0

static bool records_are(const char *fault) { return !strcmp(getenv("STANDIN_RECORDS") ?: "", fault); }

static uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(TRACER_CLOCK, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// This thread of the library returns the buffers that are due to the tool.
static void *deliver(void *unused) {
  pthread_mutex_lock(&mutex);
  for (;;) {
    while (!due) pthread_cond_wait(&changed, &mutex);
    buffer *b = due;
    due = b->next;
    pthread_mutex_unlock(&mutex);
    if (getenv("STANDIN_LATE")) usleep(1000 * atoi(getenv("STANDIN_LATE")));
    complete(NULL, 0, b->bytes, b->size, b->used - (records_are("truncated") ? 16 : 0));
    free(b);
    pthread_mutex_lock(&mutex);
    on_the_way--;
    pthread_cond_broadcast(&changed);
  }
  return unused;
}

// The buffers that are handed over together come back with the newest first.
static void hand_over(bool open_too, bool forced) {
  for (buffer **link = &held, *b; (b = *link) && !records_are("withheld");) {
    if (!forced && (b->unfinished || !(b->closed || open_too))) {
      link = &b->next;
      continue;
    }
    for (size_t i = 0; b->unfinished && i < QUEUE_LENGTH; i++)
      if (queue[i].in == b) queue[i].in = NULL;
    if (*b->writer == b) *b->writer = NULL;
    buffer **end = &due;
    while (*end) end = &(*end)->next;
    *link = b->next;
    b->next = NULL;
    *end = b;
    on_the_way++;
    pthread_cond_broadcast(&changed);
  }
}

static void finish(pending *p) {
  if (!p->in) return;
  p->times[0] = p->start;
  p->times[1] = p->end;
  buffer *b = p->in;
  p->in = NULL;
  if (--b->unfinished == 0 && b->closed) hand_over(false, false);
}

// Appends a record and returns its address, or NULL if none is made. *in gets its buffer.
static uint8_t *record(uint32_t kind, const entry *e, buffer **in) {
  if ((!enabled[kind] && kind != K_OVERHEAD) || !is_made(kind, e)) return NULL;
  if (kind != K_OVERHEAD && records_are("unknown")) record(K_OVERHEAD, e, in);
  buffer **writer = &writers[BUFFER_FOR_EACH_THREAD ? thread_number : 0];
  size_t size = size_of_kind(kind);
  if (*writer && (*writer)->used + size > (*writer)->size) {
    (*writer)->closed = true;
    *writer = NULL;
    hand_over(false, false);
  }
  if (kind == K_FILL && records_are("dropped")) {
    dropped++;
    return NULL;
  }
  if (!*writer) {
    buffer fresh = {.next = held, .writer = writer};
    size_t max_records = 1;
    request(&fresh.bytes, &fresh.size, &max_records);
    if (!fresh.bytes) {
      dropped++;
      return NULL;
    }
    REQUIRE(max_records == 0 && (uintptr_t)fresh.bytes % 8 == 0 && fresh.size >= 4096 && !fresh.bytes[0] &&
            !fresh.bytes[1000]);
    held = *writer = memcpy(malloc(sizeof fresh), &fresh, sizeof fresh);
  }
  uint8_t *at = (*writer)->bytes + (*writer)->used;
  write_record(at, kind, e);
  if (kind == K_FILL && records_are("garbled")) *(uint32_t *)at = 200;
  (*writer)->used += size;
  *in = *writer;
  return at;
}

static void launch(uint32_t kind, entry e, uint64_t duration) {
  static uint32_t first_graph;
  if (e.in_graph && !first_graph) first_graph = e.correlation;
  if (e.in_graph && sessions > 1 && records_are("stale")) e.correlation = first_graph;
  pending p = {.start = nanoseconds(), .context = e.what->context};
  p.end = p.start + duration;
  e.start = 0;
  e.queued = latency ? p.start - QUEUED_NANOSECONDS : 0;
  // The serial times of a graph's first kernel are wrong, and those of the others are zero.
  if (kind == K_SERIAL && e.in_graph) p.end += 1000 * duration;
  if (kind == K_SERIAL && e.what->detail) p.start = p.end = 0;
  uint8_t *at = record(kind, &e, &p.in);
  if (!at) return;
  p.times = (uint64_t *)(at + 16);
  p.in->unfinished++;
  if (records_are("moved")) {
    memmove(at + 16, at + 8, size_of_kind(kind) - 16);
    p.times++;
  }
  if (queued - oldest == QUEUE_LENGTH) finish(&queue[oldest++ % QUEUE_LENGTH]);
  queue[queued++ % QUEUE_LENGTH] = p;
}

static void end_call(entry e) {
  buffer *in;
  for (uint32_t domain = 1, count; domain <= 2; domain++) {
    const char *const *names = callback_names(domain, &count);
    size_t length = strlen(e.what->function);
    for (e.callback = 0; e.callback < count; e.callback++) {
      const char *name = names[e.callback];
      if (!name || strncmp(name, e.what->function, length) || (name[length] && (domain == 1 || name[length] != '_')))
        continue;
      uint32_t kind = domain == 1 ? K_DRIVER : K_RUNTIME;
      if (!enabled[kind] || (domain == 1 && records_are("untraced"))) return;
      if (external_count) {
        e.external = externals[external_count - 1];
        record(K_EXTERNAL, &e, &in);
      }
      record(kind, &e, &in);
      return;
    }
  }
}

enum { MAX_SWITCHED = 1024 };

static bool serial_is_off[MAX_SWITCHED]; // by the id of a context

// The driver calls this for each of its events, on the thread of the call.
static void note(const driver_event *h) {
  TRACER_LOCKED;
  if (!thread_number) thread_number = ++threads;
  REQUIRE(thread_number < 1024);
  if (h->type == CALL_BEGINS) {
    last_correlation += last_correlation == UINT32_MAX ? 2 : 1;
    call = (entry){.correlation = last_correlation + (records_are("unordered") ? thread_number << 20 : 0),
                   .start = nanoseconds()};
    call.in_graph = strstr(h->function, "GraphLaunch");
    return;
  }
  entry e = call;
  buffer *in;
  e.what = h;
  e.end = h->type == CALL_ENDS || h->type == WAIT ? nanoseconds() + 1 : 0;
  switch (h->type) {
  case KERNEL:
    LINK.kernels_serialised = enabled[K_SERIAL] && !serial_is_off[h->context % MAX_SWITCHED];
    if (LINK.kernels_serialised || !enabled[K_SERIAL])
      launch(enabled[K_SERIAL] ? K_SERIAL : K_KERNEL, e, timed(h->function, KERNEL_NANOSECONDS_A_BLOCK * h->blocks));
    break;
  case COPY: launch(K_COPY, e, TRANSFER_NANOSECONDS); break;
  case FILL: launch(K_FILL, e, TRANSFER_NANOSECONDS); break;
  case MEMORY: record(K_MEMORY, &e, &in); break;
  case NEW_CONTEXT: record(h->detail && is_made(K_GREEN, &e) ? K_GREEN : K_CONTEXT, &e, &in); break;
  case WAIT:
    for (size_t i = oldest; i < queued; i++)
      if (queue[i % QUEUE_LENGTH].context == h->context) finish(&queue[i % QUEUE_LENGTH]);
    while (oldest < queued && !queue[oldest % QUEUE_LENGTH].in) oldest++;
    if (record(K_WAIT, &e, &in) && records_are("split")) {
      in->closed = true;
      *in->writer = NULL;
      hand_over(false, false);
    }
    break;
  default:
    if (enabled[K_DRIVER] || enabled[K_RUNTIME]) end_call(e);
  }
}

// For the tests. A forced flush of the real muPTI waits up to a second for all unfinished work.
int standin_forced_flushes(void) { return forced_flushes; }

int standin_kinds_enabled(void) {
  int count = 0;
  for (int kind = 0; kind < 64; kind++) count += enabled[kind];
  return count;
}

Result API(Subscribe)(Handle *handle, callback_type callback, void *data) {
  TRACER_LOCKED;
  MAY_FAIL(0);
  (void)data;
  REQUIRE(callback);
  if (subscribed || (other_tools && !in_versioned_call)) return SLOT_TAKEN;
  subscribed = true;
  subscriber = callback;
  *handle = (Handle)&subscribed;
  return OK;
}

Result API(Unsubscribe)(Handle handle) {
  TRACER_LOCKED;
  if (handle == (Handle)&other_tools) {
    other_tools--;
    return OK;
  }
  REQUIRE(subscribed && handle == (Handle)&subscribed);
  REQUIRE(!held || records_are("withheld") || getenv("STANDIN_FAIL"));
  subscribed = shared = false;
  if (on_unsubscribe) on_unsubscribe();
  return OK;
}

Result API(ActivityRegisterCallbacks)(typeof(request) on_request, typeof(complete) on_complete) {
  TRACER_LOCKED;
  MAY_FAIL(0);
  REQUIRE(subscribed && shared == in_versioned_call && on_request && on_complete);
  pthread_t thread;
  if (!request) REQUIRE(!pthread_create(&thread, NULL, deliver, NULL));
  request = on_request;
  complete = on_complete;
  LINK.tell = note;
  sessions++;
  return OK;
}

Result API(ActivityEnable)(kind_type kind) {
  TRACER_LOCKED;
  MAY_FAIL(kind);
  REQUIRE(subscribed && shared == in_versioned_call && request && (kind <= 50 || is_made(kind, NULL)) &&
          !enabled[kind]);
  if ((kind == (int)K_SERIAL || kind == (int)K_KERNEL) && (enabled[K_SERIAL] || enabled[K_KERNEL])) return INCOMPATIBLE;
  if (kind == (int)K_KERNEL && LINK.pc_samplings) return INCOMPATIBLE; // as CUPTI 13.0 does
  // CUPTI 13.0 crashes a process that keeps changing between the two kinds of kernel record.
  static bool was_concurrent, was_serial;
  was_concurrent |= kind == (int)K_KERNEL;
  was_serial |= kind == (int)K_SERIAL;
  REQUIRE(!(was_concurrent && was_serial && getenv("STANDIN_ONE_KIND")));
  enabled[kind] = true;
  LINK.kernels_instrumented = enabled[K_KERNEL];
  return OK;
}

Result API(ActivityDisable)(kind_type kind) {
  TRACER_LOCKED;
  MAY_FAIL(kind);
  REQUIRE(enabled[kind] && shared == in_versioned_call);
  enabled[kind] = false;
  LINK.kernels_instrumented = enabled[K_KERNEL];
  return OK;
}

Result API(ActivityEnableLatencyTimestamps)(uint8_t on) {
  REQUIRE(!LINK.initialized);
  latency = on;
  return OK;
}

Result API(ActivityFlushAll)(uint32_t flag) {
  TRACER_LOCKED;
  MAY_FAIL(0);
  REQUIRE(flag == 1 || (flag == 0 && GENTLE_FLUSH_WORKS));
  if (!request) return INVALID_OPERATION;
  forced_flushes += flag;
  hand_over(true, flag);
  while (on_the_way && !getenv("STANDIN_LATE")) pthread_cond_wait(&changed, &mutex);
  return OK;
}

Result API(ActivityGetNextRecord)(uint8_t *bytes, size_t valid, record_type **cursor) {
  uint8_t *at = *cursor ? (uint8_t *)*cursor + size_of_kind(*(uint32_t *)*cursor) : bytes;
  REQUIRE(at >= bytes);
  if (at >= bytes + valid) return LIMIT_REACHED;
  if (!size_of_kind(*(uint32_t *)at)) return INVALID_KIND;
  if (at + size_of_kind(*(uint32_t *)at) > bytes + valid) return LIMIT_REACHED;
  *cursor = (record_type *)at;
  return OK;
}

Result API(ActivityGetNumDroppedRecords)(Context context, uint32_t stream, size_t *count) {
  TRACER_LOCKED;
  MAY_FAIL(0);
  REQUIRE(!context && !stream);
  *count = dropped;
  dropped = 0;
  return OK;
}

Result API(ActivityPushExternalCorrelationId)(external_type kind, uint64_t id) {
  MAY_FAIL(shared);
  REQUIRE(kind == 5 && external_count < 8);
  externals[external_count++] = id;
  return OK;
}

Result API(ActivityPopExternalCorrelationId)(external_type kind, uint64_t *id) {
  REQUIRE(kind == 5 && external_count > 0);
  *id = externals[--external_count];
  return OK;
}

Result API(GetCallbackName)(domain_type domain, uint32_t id, const char **name) {
  uint32_t count;
  const char *const *names = callback_names(domain, &count);
  if (id >= count || !names[id]) return INVALID_PARAMETER;
  *name = names[id];
  return OK;
}
