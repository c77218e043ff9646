// Counts a program's launches with CUPTI's callbacks and nothing else. It is the floor for `stat --launch-skip`,
// which must hear of each launch before its kernel runs.
//
//   cc -O2 -shared -fPIC bare_callbacks.c -o bare_callbacks.so
//   LD_PRELOAD=/path/to/libcupti.so CUDA_INJECTION64_PATH=$PWD/bare_callbacks.so ./program
#include <cupti.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_long launches;

static void on_launch(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
  const CUpti_CallbackData *call = data;
  if (call->callbackSite == CUPTI_API_ENTER) launches++;
}

static void print_launches(void) { fprintf(stderr, "bare: %ld launches\n", (long)launches); }

int InitializeInjection(void) {
  CUpti_SubscriberHandle subscriber;
  atexit(print_launches);
  return cuptiSubscribe(&subscriber, on_launch, NULL) == CUPTI_SUCCESS &&
         cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) ==
             CUPTI_SUCCESS;
}
