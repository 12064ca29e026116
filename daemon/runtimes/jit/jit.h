/* The runtime for any program that lists its generated code in a perf map or a jitdump file. */
#pragma once

#include "daemon/runtimes/runtime.h"

extern const struct runtime_type jit_runtime;
