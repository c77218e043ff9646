// A program that knows nothing of gopapi. Its arguments are steps, which it takes in order.
//
// Work:
//   gpu=DEVICE               makes the device's primary context current
//   axpy=BLOCKS              launches the kernel axpy, with 8 warps in each block; daxpy=BLOCKS is alike
//   block=THREADS            makes later launches divide the same threads among blocks of this size
//   aside=BLOCKS             launches axpy on a stream that is not capturing
//   late                     launches axpy from an exit handler
//   copy=BYTES               copies to the device
//   sync                     waits for the GPU
//   start, stop              starts or stops the profiler
//   pages=N                  causes so many page faults
//   sleep=MS, say=TEXT       sleeps, or prints a line
//   sigstack                 prints 1 if the thread has a stack for signals, and else 0
// NVTX:
//   +NAME, -, !NAME          pushes a range, pops one, or sets a mark
//   domain                   uses a domain, a registered string and a started range
//   nccl+, nccl-             pushes and pops a range as NCCL does
// Blocks of steps, each of which ends with the step done:
//   times=N                  repeats the block
//   threads=N                runs it on so many threads at once
//   beside                   starts it on another thread, and does not wait for that
//   graph=LAUNCHES           captures it into a graph, and launches that
//   fork                     runs it in a child, and waits for the child
//   host                     runs it in a host function of the driver
// Contexts:
//   retain                   retains and releases the primary context of device 0
//   release, reset           releases or resets that context
// Endings:
//   exit=STATUS, _exit, die  exits, exits without handlers, or is killed
// Only on the stand-ins:
//   meet                     launches a kernel that ends when a second such kernel has been launched
//   unseen=DEVICE            retains the device's primary context with no callback
//   switch=DEVICE            makes the device's primary context current, and allocates nothing there
//   callbacks                prints how many callbacks the tool has had
//   own                      creates a context and makes it current
//   green=DEVICE, ungreen    creates or destroys a green context
//   in ... done              runs the block in the green context
#define _GNU_SOURCE
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#define OK(call) ((call) ? (fprintf(stderr, "line %d has failed\n", __LINE__), _exit(99)) : (void)0)
#include "work.h"

// Takes steps up to the next done or to the last, and returns where it has stopped.
static char **run(char **step);

static void *run_thread(void *steps) {
  DRIVER(cuCtxPushCurrent_v2, (void *), gpu_context);
  return run(steps);
}

static char **run_threads(char **body, int count) {
  pthread_t threads[count];
  void *end = NULL;
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, run_thread, body);
  for (int i = 0; i < count; i++) pthread_join(threads[i], &end);
  return end;
}

static char **run_graph(char **body, int launches) {
  void *graph, *executable;
  DRIVER(cuStreamCreate, (void **, int), &stream, 1);
  DRIVER(cuStreamBeginCapture_v2, (void *, int), stream, 0);
  char **end = run(body);
  DRIVER(cuStreamEndCapture, (void *, void **), stream, &graph);
  DRIVER(cuGraphInstantiateWithFlags, (void **, void *, long), &executable, graph, 0);
  while (launches--) DRIVER(cuGraphLaunch, (void *, void *), executable, stream);
  return end;
}

static void use_a_domain(void) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t event = {
      .version = NVTX_VERSION, .size = sizeof event, .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
  event.message.registered = nvtxDomainRegisterStringW(domain, L"größe€😀");
  nvtxRangeId_t id = nvtxRangeStartW(L"started");
  nvtxDomainRangePushEx(domain, &event);
  nvtxRangePop(); // that of another domain
  axpy(1);
  nvtxDomainRangePop(domain);
  axpy(2);
  nvtxRangeEnd(id);
}

static char **after_body(char **body) {
  while (strcmp(*body, "done")) body++;
  return body;
}

static char **run_beside(char **body) {
  pthread_t thread;
  OK(pthread_create(&thread, NULL, run_thread, body) || pthread_detach(thread));
  return after_body(body);
}

static void print_signal_stack(void) {
  stack_t stack;
  OK(sigaltstack(NULL, &stack));
  dprintf(1, "%d\n", !(stack.ss_flags & SS_DISABLE));
}

static char **run_in_child(char **body) {
  if (fork() == 0) exit(!run(body));
  wait(NULL);
  return after_body(body);
}

// Runs the steps from *step, and leaves *step at their end.
static void host_function(void *step) { *(char ***)step = run(*(char ***)step); }

static char **run_in_host_function(char **step) {
  DRIVER(cuLaunchHostFunc, (void *, void (*)(void *), void *), stream, host_function, &step);
  DRIVER(cuCtxSynchronize, (void));
  return step;
}

static void meet(void) {
  void *module, *kernel;
  DRIVER(cuModuleLoadData, (void **, char *), &module, "meet");
  DRIVER(cuModuleGetFunction, (void **, void *, char *), &kernel, module, "meet");
  launch_blocks(kernel, 1);
}

static void launch_aside(int blocks) {
  void *capturing = stream;
  DRIVER(cuStreamCreate, (void **, int), &stream, 1);
  axpy(blocks);
  stream = capturing;
}

static void retain_and_release(void) {
  void *context;
  DRIVER(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
  DRIVER(cuDevicePrimaryCtxRelease_v2, (int), 0);
}

static void *green;

static char **run_in_green_context(char **body) {
  void *context;
  DRIVER(cuCtxFromGreenCtx, (void **, void *), &context, green);
  DRIVER(cuCtxPushCurrent_v2, (void *), context);
  char **end = run(body);
  DRIVER(cuCtxPopCurrent_v2, (void **), &context);
  return end;
}

static void push_as_nccl(void) {
  nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = sizeof event, .messageType = NVTX_MESSAGE_TYPE_ASCII};
  event.message.ascii = "ncclAllReduce";
  nvtxDomainRangePushEx(nvtxDomainCreateA("NCCL"), &event);
}

static void launch_late(void) { axpy(1); }

static char **run(char **step) {
  static char bytes[4096];
  for (int n; *step && strcmp(*step, "done"); step++) {
    if (**step == '+')
      nvtxRangePushA(*step + 1);
    else if (**step == '-')
      nvtxRangePop();
    else if (**step == '!')
      nvtxMarkA(*step + 1);
    else if (!strcmp(*step, "domain"))
      use_a_domain();
    else if (!strcmp(*step, "meet"))
      meet();
    else if (!strcmp(*step, "sync"))
      DRIVER(cuCtxSynchronize, (void));
    else if (!strcmp(*step, "start"))
      DRIVER(cuProfilerStart, (void));
    else if (!strcmp(*step, "stop"))
      DRIVER(cuProfilerStop, (void));
    else if (!strcmp(*step, "retain"))
      retain_and_release();
    else if (!strcmp(*step, "release"))
      DRIVER(cuDevicePrimaryCtxRelease_v2, (int), 0);
    else if (sscanf(*step, "unseen=%d", &n)) {
      DRIVER(cuInit, (int), 0);
      DRIVER(standin_retain_unseen, (int), n);
    } else if (sscanf(*step, "switch=%d", &n)) {
      DRIVER(cuDevicePrimaryCtxRetain, (void **, int), &gpu_context, n);
      DRIVER(cuCtxPushCurrent_v2, (void *), gpu_context);
    } else if (!strcmp(*step, "callbacks"))
      dprintf(1, "%d\n", *(int *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "standin_callbacks_made"));
    else if (!strcmp(*step, "own"))
      DRIVER(cuCtxCreate_v2, (void **, int, int), &gpu_context, 0, 0);
    else if (sscanf(*step, "green=%d", &n))
      DRIVER(cuGreenCtxCreate, (void **, void *, int, int), &green, NULL, n, 1);
    else if (!strcmp(*step, "in"))
      step = run_in_green_context(step + 1);
    else if (!strcmp(*step, "ungreen"))
      DRIVER(cuGreenCtxDestroy, (void *), green);
    else if (!strcmp(*step, "nccl+"))
      push_as_nccl();
    else if (!strcmp(*step, "nccl-"))
      nvtxDomainRangePop(nvtxDomainCreateA("NCCL"));
    else if (!strcmp(*step, "late"))
      atexit(launch_late);
    else if (!strcmp(*step, "_exit"))
      _exit(0);
    else if (!strcmp(*step, "fork"))
      step = run_in_child(step + 1);
    else if (!strcmp(*step, "beside"))
      step = run_beside(step + 1);
    else if (!strcmp(*step, "sigstack"))
      print_signal_stack();
    else if (!strcmp(*step, "host"))
      step = run_in_host_function(step + 1);
    else if (!strncmp(*step, "say=", 4))
      dprintf(1, "%s\n", *step + 4);
    else if (sscanf(*step, "aside=%d", &n))
      launch_aside(n);
    else if (!strcmp(*step, "die"))
      raise(SIGKILL);
    else if (!strcmp(*step, "reset"))
      DRIVER(cuDevicePrimaryCtxReset_v2, (int), 0);
    else if (sscanf(*step, "exit=%d", &n))
      exit(n);
    else if (sscanf(*step, "pages=%d", &n))
      touch_pages(n);
    else if (sscanf(*step, "gpu=%d", &n))
      open_gpu(n);
    else if (sscanf(*step, "axpy=%d", &n))
      axpy(n);
    else if (sscanf(*step, "block=%d", &n))
      block_size = n;
    else if (sscanf(*step, "daxpy=%d", &n))
      launch_blocks(daxpy_kernel, n);
    else if (sscanf(*step, "copy=%d", &n))
      DRIVER(cuMemcpyHtoD_v2, (void *, void *, size_t), axpy_array, bytes, n);
    else if (sscanf(*step, "sleep=%d", &n))
      usleep(1000 * n);
    else if (sscanf(*step, "times=%d", &n))
      for (char **body = step + 1; n--;) step = run(body);
    else if (sscanf(*step, "threads=%d", &n))
      step = run_threads(step + 1, n);
    else if (sscanf(*step, "graph=%d", &n))
      step = run_graph(step + 1, n);
    else
      OK(1);
  }
  return step;
}

int main(int argc, char **argv) { return run(argv + 1) != argv + argc; }
