#include "daemon/service/place.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

static char *join(const char *directory, const char *name)
{
	return xasprintf("%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", name);
}

char *place_absolute(const char *path)
{
	AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);

	return here ? join(here, path + (text_starts_with(path, "./") ? 2 : 0)) : xstrdup(path);
}

char *place_real_path(const char *path)
{
	AUTO_FREE char *absolute = place_absolute(path);
	AUTO(text_list_free) text_list names = { 0 };
	char *result = xstrdup(*absolute == '/' ? "/" : ".");

	text_split(&names, absolute, '/');
	VECTOR_EACH(name, &names) {
		if (!strcmp(*name, "."))
			continue;
		AUTO_FREE char *longer = join(result, *name);

		free(result);
		result = realpath(longer, NULL);
		if (!result)
			result = TAKE(longer);
	}
	return result;
}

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

	return !lstat(path, &named) && !fstat(fd, &opened) && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

void place_reserve_streams(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		continue;
	file_close(&fd);
}
