#include "daemon/sources/perf/flag_leak.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/sources/perf/plan.h"
#include "daemon/sources/perf/ring.h"
#include "events/open.h"
#include "lib/base/file.h"

/* Reports the maps of the calling thread. */
static int watch_maps(bool build_ids)
{
	const struct live_options options = { .setup = &(struct setup){ 0 } };
	const struct sampling_plan plan = { .options = &options, .build_ids = build_ids };
	struct perf_event_attr attr = plan_ring_attr(&plan);

	attr.disabled = attr.ksymbol = 0;
	return event_open(&attr, 0, -1, 0);
}

static bool map_some_code(void)
{
	AUTO_CLOSE int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	return code != MAP_FAILED && !munmap(code, 1);
}

static bool saw_flag(int fd)
{
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct perf_event_header header = { 0 };
	struct ring ring = { 0 };

	if (fd < 0 || !ring_map(&ring, fd, (size_t)getpagesize()))
		return true;
	if (map_some_code())
		ring_take(&ring, &bytes);
	ring_unmap(&ring);
	struct cursor records = cursor_over(bytes.bytes, bytes.size);

	cursor_copy(&records, &header, sizeof header);
	return header.type != PERF_RECORD_MMAP2 || header.misc & RECORD_HAS_BUILD_ID;
}

/*
 * Opens an event that does not ask for build IDs between two that do. Whichever order the kernel
 * serves them in, one of those comes first and can leak the flag to it.
 */
bool build_id_flag_leaks(void)
{
	AUTO_CLOSE int before = watch_maps(true);
	AUTO_CLOSE int bystander = watch_maps(false);
	AUTO_CLOSE int after = watch_maps(true);
	struct ring first = { 0 }, last = { 0 };
	const size_t page = (size_t)getpagesize();
	const bool leaks = !ring_map(&first, before, page) || !ring_map(&last, after, page) ||
			   saw_flag(bystander);

	ring_unmap(&first);
	ring_unmap(&last);
	return leaks;
}
