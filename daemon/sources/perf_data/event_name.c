#include "daemon/sources/perf_data/event_name.h"

#include <inttypes.h>

#include "lib/base/buffer.h"
#include "lib/base/memory.h"

static void add_base_name(struct buffer *name, uint32_t type, uint64_t config)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",        "task-clock",       "page-faults",
		"context-switches", "cpu-migrations",   "minor-faults",
		"major-faults",     "alignment-faults", "emulation-faults",
	};

	if (type == PERF_TYPE_HARDWARE && config < COUNT_OF(hardware))
		buffer_add_text(name, hardware[config]);
	else if (type == PERF_TYPE_SOFTWARE && config < COUNT_OF(software))
		buffer_add_text(name, software[config]);
	else if (type == PERF_TYPE_RAW)
		buffer_printf(name, "r%" PRIx64, config);
	else
		buffer_printf(name, "type%" PRIu32 "/0x%" PRIx64 "/", type, config);
}

char *event_name_from_attr(const struct perf_event_attr *attr)
{
	struct buffer name = { 0 };
	const bool one_mode = attr->exclude_kernel != attr->exclude_user;

	add_base_name(&name, attr->type, attr->config);
	if (one_mode || attr->precise_ip)
		buffer_add_byte(&name, ':');
	if (one_mode)
		buffer_add_byte(&name, attr->exclude_kernel ? 'u' : 'k');
	buffer_add(&name, "ppp", attr->precise_ip);
	return buffer_take_text(&name);
}
