/*
 * Most kernels since 5.12 leave the build-ID flag set on a map record once any event has asked for
 * it. Every other profiler that sees the same map then takes a device number for a build ID, and
 * loses its names or fails.
 */
#pragma once

#include <stdbool.h>

/* Whether asking for build IDs would do that to others. True if it cannot be tried. */
bool build_id_flag_leaks(void);
