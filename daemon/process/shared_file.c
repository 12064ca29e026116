#include "daemon/process/shared_file.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/memory.h"

enum {
	MOST_OPEN_FILES = 2048
};

/* The descriptor limit is the process's, so the count is too. */
static _Atomic uint32_t open_files;

uint32_t shared_files_spare(void)
{
	/* Each thread reads the limit once, since this is asked for every sample. */
	static _Thread_local uint32_t most;
	const uint32_t in_use = open_files;
	struct rlimit limit;

	if (!most && !getrlimit(RLIMIT_NOFILE, &limit))
		most = (uint32_t)MIN(limit.rlim_cur / 3, MOST_OPEN_FILES);
	return most > in_use ? most - in_use : 0;
}

struct shared_file *shared_file_new(int fd)
{
	if (!shared_files_spare()) {
		close(fd);
		return NULL;
	}
	struct shared_file *file = xcalloc(1, sizeof *file);

	file->fd = fd;
	file->references = 1;
	open_files++;
	return file;
}

struct shared_file *shared_file_hold(struct shared_file *file)
{
	if (file)
		file->references++;
	return file;
}

void shared_file_release(struct shared_file *file)
{
	if (!file || --file->references)
		return;
	close(file->fd);
	open_files--;
	free(file);
}
