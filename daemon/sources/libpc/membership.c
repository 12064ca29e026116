#include "daemon/sources/libpc/membership.h"

#include <fcntl.h>
#include <inttypes.h>

#include "daemon/collector/collector_state.h"
#include "daemon/process/cgroup.h"
#include "lib/base/file.h"

enum {
	LARGEST_CGROUP_LIST = 1 << 20,
	MOST_ANCESTORS = 64,
};

static bool is_below(const char *cgroup, int ancestor)
{
	AUTO_CLOSE int fd = cgroup_open(cgroup, NULL);
	struct stat wanted, here, below = { 0 };

	if (fstat(ancestor, &wanted))
		return false;
	while (!fstat(fd, &here) && here.st_dev == wanted.st_dev &&
	       !file_status_is_same(&here, &below)) {
		if (file_status_is_same(&here, &wanted))
			return true;
		AUTO_CLOSE int child = fd;

		fd = openat(child, "..", O_PATH | O_CLOEXEC);
		below = here;
	}
	return false;
}

/* False if the process is gone. A line is ID:CONTROLLERS:PATH. */
static bool check_cgroup(int ancestor, uint32_t pid, bool *inside)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/cgroup", pid);
	AUTO(buffer_free) struct buffer text = { 0 };
	AUTO(text_list_free) text_list lines = { 0 };

	*inside = false;
	if (!file_read(path, LARGEST_CGROUP_LIST, &text, NULL))
		return false;
	text_split(&lines, buffer_text(&text), '\n');
	VECTOR_EACH(line, &lines) {
		const char *cgroup = strstr(*line, ":/");

		if (cgroup && (text_starts_with(*line, "0::") || strstr(*line, "perf_event")))
			*inside |= is_below(cgroup + 1, ancestor);
	}
	return true;
}

/*
 * A process that has exited counts as a member if it was ever sampled. Otherwise it is assumed to
 * have been in its parent's cgroup.
 */
bool membership_in_cgroup(int cgroup, const struct collector *collector, uint32_t pid)
{
	bool inside = false;

	for (uint32_t i = 0; i < MOST_ANCESTORS && !check_cgroup(cgroup, pid, &inside); i++) {
		const struct process *process = processes_find(&collector->processes, pid);

		if (!process || process->was_counted)
			return process;
		pid = process->parent_pid;
	}
	return inside;
}
