//go:build cgo

// The functions that vendors' libraries are given in place of Go's, and may call on any thread.
#include <stdatomic.h>

#include "guest_internal.h"
#include "skipper.h"

#pragma GCC visibility push(hidden)

// These cover any callback: the registers for arguments, and on amd64 a struct on the stack.
#ifdef __x86_64__
typedef struct { uintptr_t words[21]; } by_value;
#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, by_value g
#else
#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g
#endif
#define ARGUMENTS a, b, c, d, e, f, g
typedef uintptr_t callback(PARAMETERS);

// A callback cannot be told that memory is short, and one that is left out may be the one that frees a lock.
static uintptr_t call_guarded(callback *guard, callback *function, PARAMETERS) {
  if (!function) return 0;
  if (is_in_go()) return function(ARGUMENTS);
  if (skipper_takes((uintptr_t)guard, (uint32_t)b, (uint32_t)c, (const void *)d)) return 0;
  visit v;
  int status = enter_go_regardless(&v);
  if (status != PAPI_OK) return 0;
  uintptr_t result = function(ARGUMENTS);
  leave_go(&v, PAPI_OK);
  return result;
}

// C has no closures, so each callback takes one of these functions. There are more than all vendors take together.
#define EACH_GUARD(X) \
  X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) \
  X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
enum { GUARDS = 32 };

// A vendor's library in a forked child still has the parent's guards, so those are not given out again.
static KEPT callback *targets[GUARDS];
static KEPT atomic_int taken;

void retire_guards(void) {
  for (int i = 0; i < GUARDS; i++) targets[i] = NULL;
}

#define DEFINE_GUARD(n) \
  static uintptr_t guard_##n(PARAMETERS) { return call_guarded(guard_##n, targets[n], ARGUMENTS); }
EACH_GUARD(DEFINE_GUARD)

#define LIST_GUARD(n) guard_##n,
static callback *const guards[GUARDS] = {EACH_GUARD(LIST_GUARD)};

uintptr_t guarded(uintptr_t function) {
  int index = atomic_fetch_add(&taken, 1);
  if (index >= GUARDS) return function;
  targets[index] = (callback *)function;
  return (uintptr_t)guards[index];
}

#pragma GCC visibility pop
