/* The contention programs, as a type that the kernel will run on request. */
#include "daemon/locks/waits.bpf.h"

#undef SEC
#define SEC(tracepoint) __attribute__((section("raw_tp"), used))
#include "daemon/locks/contention.bpf.c" /* NOLINT(bugprone-suspicious-include) */
