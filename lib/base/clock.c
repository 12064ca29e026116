#include "lib/base/clock.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

int64_t clock_namespace_offset;

/* This runs before main, so the clock never jumps, and a sandbox can still open the file. */
__attribute__((constructor)) static void read_namespace_offset(void)
{
	AUTO_FREE char *line = file_read_line("/proc/self/timens_offsets");
	char *at = line ? strchr(line, ' ') : NULL;

	if (!at)
		return;
	const int64_t seconds = strtoll(at, &at, 10);

	clock_namespace_offset = seconds * SECOND + strtoll(at, NULL, 10);
}
