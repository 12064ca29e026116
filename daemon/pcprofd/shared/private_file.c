#include "daemon/pcprofd/shared/private_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"

bool public_directory_make(const char *path, struct error *err)
{
	const mode_t mask = umask(022);
	const bool made = file_make_directories(path, 0755, err);

	umask(mask);
	return made;
}

int private_file_open(const char *path, int flags, struct error *err)
{
	AUTO_CLOSE int fd = file_open_plain(path, flags, err);
	struct stat status;

	if (fd < 0 || !(flags & O_CREAT) || fstat(fd, &status) || status.st_uid == geteuid())
		return file_take(&fd);
	fail(err, "%s belongs to user %u: remove it, or use another directory", path,
	     status.st_uid);
	return -1;
}

bool path_still_names(const char *path, int fd)
{
	struct stat named, opened;

	return !lstat(path, &named) && !fstat(fd, &opened) && file_status_is_same(&named, &opened);
}
