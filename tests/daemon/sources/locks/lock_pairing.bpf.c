/* The contention programs, as a type that the kernel will run on request. */
#include "daemon/sources/locks/waits.bpf.h"

#undef SEC
#define SEC(tracepoint) __attribute__((section("raw_tp"), used))
#include "daemon/sources/locks/contention.bpf.c" /* NOLINT(bugprone-suspicious-include) */
