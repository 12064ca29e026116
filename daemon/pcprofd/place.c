#include "daemon/pcprofd/place.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"

bool place_make_directory(const char *path, struct error *err)
{
	const mode_t mask = umask(022);
	const bool made = file_make_directories(path, 0755, err);

	umask(mask);
	return made;
}

int place_open_private(const char *path, int flags, struct error *err)
{
	AUTO_CLOSE int fd = file_open_plain(path, flags, err);
	struct stat status;

	if (fd < 0 || !(flags & O_CREAT) || fstat(fd, &status) || status.st_uid == geteuid())
		return file_take(&fd);
	fail(err, "%s belongs to user %u: remove it, or use another directory", path,
	     status.st_uid);
	return -1;
}

bool place_still_holds(const char *path, int fd)
{
	struct stat named, opened;

	return !lstat(path, &named) && !fstat(fd, &opened) && file_status_is_same(&named, &opened);
}
