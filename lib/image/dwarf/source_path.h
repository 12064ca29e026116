/* One spelling for each source file, however the compiler reached it. Private to lib/image. */
#pragma once

#include "lib/base/memory.h"

/* The path as the compiler spelled it. `directory` is its own, or NULL. The caller frees both. */
char *source_path_spelling(const char *directory, const char *name) NEVER_NULL;
char *source_path_resolve(const char *spelling) NEVER_NULL;
/* Whether source_path_resolve looks at the file system, so that its result may change. */
bool source_path_may_follow_links(const char *spelling);
