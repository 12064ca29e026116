/*
 * The data opens with a magic number, a version and two descriptions of ftrace's ring buffer. The
 * formats of ftrace's own events follow, and then those of each subsystem. A format is the text of
 * its file in tracefs, which begins "name: NAME" and "ID: NUMBER". What comes after is not needed.
 */
#include "daemon/sources/perf_data/tracing_data.h"

#include <sys/param.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"

#define MAGIC "\x17\x08\x44tracing"

enum {
	SIZES_AND_BYTE_ORDER = 6,
	LONGEST_FORMAT_HEADING = 512
};

static void read_formats(struct cursor *data, const char *system,
			 void (*found)(void *context, uint64_t id, const char *name), void *context)
{
	for (uint32_t count = cursor_u32(data); count && !data->overrun; count--) {
		struct cursor format = cursor_part(data, cursor_u64(data));
		char heading[LONGEST_FORMAT_HEADING] = "";

		cursor_copy(&format, heading, MIN(format.left, sizeof heading - 1));
		char *id = strstr(heading, "\nID: ");

		if (!id || !text_starts_with(heading, "name: "))
			continue;
		*id = '\0';
		AUTO_FREE char *name = xasprintf("%s:%s", system, heading + strlen("name: "));

		found(context, strtoull(id + strlen("\nID: "), NULL, 10), name);
	}
}

void tracing_data_read(struct cursor *data,
		       void (*found)(void *context, uint64_t id, const char *name), void *context)
{
	if (!text_starts_with(cursor_string(data), MAGIC))
		cursor_fail(data);
	cursor_bytes(data, SIZES_AND_BYTE_ORDER);
	for (int description = 0; description < 2; description++) {
		cursor_string(data);
		cursor_bytes(data, cursor_u64(data));
	}
	read_formats(data, "ftrace", found, context);
	for (uint32_t systems = cursor_u32(data); systems && !data->overrun; systems--)
		read_formats(data, cursor_string(data), found, context);
}
