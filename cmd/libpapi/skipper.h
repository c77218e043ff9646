//go:build cgo

// The skipper lets the launches before a window of `gopapi stat` pass without entering Go. None of it is exported.
// inject.Skipper, in internal/tool/inject/skipper.go, has the contract of the functions that Go calls.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

void skipper_intercept(uintptr_t callback, uint32_t launch_id);
void skipper_add_kernel(const char *symbol, size_t length, bool eligible);
// With a thread_count of 0, the launches of all threads can be eligible.
void skipper_start(int64_t limit, const int32_t *threads, size_t thread_count);
int64_t skipper_stop(void);
int skipper_pending(void);

// skipper_takes is asked before each callback enters Go. If it returns true, the callback must not.
// The last three arguments are those of a CUPTI callback. They are not looked at unless callback is the intercepted one.
bool skipper_takes(uintptr_t callback, uint32_t domain, uint32_t id, const void *data);

#pragma GCC visibility pop
