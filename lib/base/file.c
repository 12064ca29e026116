#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/memory.h"

enum {
	READ_STEP = 16 * 1024,
	SMALL_FILE_LIMIT = 1 << 20
};

void file_close(int *fd)
{
	const int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

int file_take(int *fd)
{
	const int taken = *fd;

	*fd = -1;
	return taken;
}

void file_reserve_streams(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		continue;
	file_close(&fd);
}

struct file_route file_route(int fd)
{
	struct file_route route;

	snprintf(route.text, sizeof route.text, "/proc/self/fd/%d", fd);
	return route;
}

static bool is_regular(int fd, const char *path, struct error *err)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return fail_errno(err, "cannot open %s", path);
	return S_ISREG(status.st_mode) || fail(err, "%s is not a regular file", path);
}

/* O_NONBLOCK keeps a lease on the file from holding up the open. */
static int open_for_reading(int directory, const char *route, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = openat(directory, route, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	return is_regular(fd, path, err) ? file_take(&fd) : -1;
}

int file_reopen_regular(int handle, const char *path, struct error *err)
{
	return is_regular(handle, path, err)
		       ? open_for_reading(AT_FDCWD, file_route(handle).text, path, err)
		       : -1;
}

int file_open_regular(int directory, const char *path, struct error *err)
{
	AUTO_CLOSE int handle = openat(directory, path, O_PATH | O_CLOEXEC);

	if (!is_regular(handle, path, err))
		return -1;
	const int fd = file_reopen_regular(handle, path, err);

	/* Without procfs, as in a bare chroot, the name is the only route. */
	return fd < 0 && errno == ENOENT ? open_for_reading(directory, path, path, err) : fd;
}

bool file_read_all(int fd, size_t limit, struct buffer *out, struct error *err)
{
	for (size_t total = 0; total <= limit;) {
		const ssize_t got = read(fd, buffer_extend(out, READ_STEP), READ_STEP);
		const size_t kept = got > 0 ? (size_t)got : 0;

		out->size -= READ_STEP - kept;
		total += kept;
		if (got == 0)
			return true;
		if (got < 0 && errno != EINTR)
			return fail_errno(err, "read failed");
	}
	return fail(err, "it is larger than the limit of %zu bytes", limit);
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *err)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, err);

	return fd >= 0 &&
	       (file_read_all(fd, limit, out, err) || fail_context(err, "cannot read %s", path));
}

char *file_read_line(const char *path)
{
	AUTO(buffer_free) struct buffer contents = { 0 };

	if (!file_read(path, SMALL_FILE_LIMIT, &contents, NULL))
		return NULL;
	const char *text = buffer_text(&contents);

	return xstrndup(text, strcspn(text, "\n"));
}

int64_t file_read_integer(const char *path, int64_t fallback)
{
	AUTO_FREE char *line = file_read_line(path);
	char *end;

	if (!line)
		return fallback;
	const int64_t value = strtoll(line, &end, 10);

	return end == line ? fallback : value;
}

bool file_write_all(int fd, const void *bytes, size_t size, struct error *err)
{
	for (const char *at = bytes; size;) {
		const ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size));

		if (written < 0)
			return fail_errno(err, "write failed");
		at += written;
		size -= (size_t)written;
	}
	return true;
}

bool file_make_directories(const char *path, mode_t mode, struct error *err)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		AUTO_FREE char *prefix = xstrndup(path, (size_t)(end - path));

		if (mkdir(prefix, mode) && errno != EEXIST)
			return fail_errno(err, "cannot create the directory %s", prefix);
	}
	return true;
}

bool file_status_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_is_same(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && file_status_is_same(&first, &second);
}

/* A hard link could lead to any file, as a symbolic one could. */
int file_open_plain(const char *path, int flags, struct error *err)
{
	AUTO_CLOSE int fd =
		open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0600);
	struct stat status;

	if (fd < 0 && errno == ELOOP)
		fail(err, "%s is a symbolic link, which pcprof does not follow; remove it", path);
	else if (fd < 0 || fstat(fd, &status))
		fail_errno(err, "cannot open %s", path);
	else if (!S_ISREG(status.st_mode) || status.st_nlink > 1)
		fail(err, "%s is not a regular file with a single name; remove it", path);
	else
		return file_take(&fd);
	return -1;
}
