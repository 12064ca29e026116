#include "daemon/process/shared_file.h"

#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/memory.h"

enum {
	MOST_OPEN_FILES = 2048
};

/* The descriptor limit is the process's, so the count is too. */
static _Atomic uint32_t open_files;

bool shared_files_exhausted(void)
{
	struct rlimit limit;

	return open_files >= MOST_OPEN_FILES ||
	       (!getrlimit(RLIMIT_NOFILE, &limit) && open_files >= limit.rlim_cur / 3);
}

struct shared_file *shared_file_new(int fd)
{
	if (shared_files_exhausted()) {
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
