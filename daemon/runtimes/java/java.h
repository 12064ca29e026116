/* The runtime for HotSpot, the JVM of OpenJDK. */
#pragma once

#include "daemon/runtimes/runtime.h"

extern const struct runtime_type java_runtime;
