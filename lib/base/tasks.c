#include "lib/base/tasks.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "lib/base/memory.h"

static void list_numbers(const char *directory, number_list *numbers)
{
	DIR *listing = opendir(directory);
	uint64_t number;

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (parse_number(entry->d_name, 1, INT32_MAX, &number, NULL))
			VECTOR_PUSH(numbers, (uint32_t)number);
	closedir(listing);
}

void tasks_list_processes(number_list *pids)
{
	list_numbers("/proc", pids);
}

void tasks_list_threads(uint32_t pid, number_list *tids)
{
	AUTO_FREE char *directory = xasprintf("/proc/%" PRIu32 "/task", pid);

	list_numbers(directory, tids);
}

uint32_t tasks_pid_namespace(void)
{
	/* The kernel gives the first PID namespace this inode. */
	const ino_t first = 0xeffffffc;
	struct stat status;

	return stat("/proc/self/ns/pid", &status) || status.st_ino == first
		       ? 0
		       : (uint32_t)status.st_ino;
}
