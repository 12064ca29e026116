/* Python functions, files and lines among the native frames of CPython. */
#pragma once

#include "daemon/runtimes/runtime.h"

extern const struct runtime_type python_runtime;
