/* One spelling for each source file, however the compiler reached it. Private to lib/image. */
#pragma once

#include "lib/base/memory.h"

/* `directory` is the compiler's, or NULL. The caller frees the result. */
char *source_path_resolve(const char *directory, const char *name) NEVER_NULL;
