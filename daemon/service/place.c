#include "daemon/service/place.h"

#include <errno.h>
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
	AUTO_CLOSE int fd =
		open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0 && errno == ELOOP)
		fail(err, "%s is a symbolic link: remove it", path);
	else if (fd < 0 || fstat(fd, &status))
		fail_errno(err, "cannot open %s", path);
	else if (!S_ISREG(status.st_mode) || status.st_nlink > 1)
		fail(err, "%s is a link or a special file: remove it", path);
	else if (flags & O_CREAT && status.st_uid != geteuid())
		fail(err, "%s belongs to user %u: remove it, or use another directory", path,
		     status.st_uid);
	else
		return file_take(&fd);
	return -1;
}

bool place_still_holds(const char *path, int fd)
{
	struct stat named, opened;

	return !lstat(path, &named) && !fstat(fd, &opened) && file_status_is_same(&named, &opened);
}
