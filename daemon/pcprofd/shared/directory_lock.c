#include "daemon/pcprofd/shared/directory_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/pcprofd/shared/private_file.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/config/process_id.h"

enum lock_byte {
	OWNER_BYTE, /* locked for the collector's life */
	GUARD_BYTE, /* locked for a moment by whoever inspects, takes or removes the file */
};

enum {
	PID_TEXT_SIZE = 16
};

static struct flock range(enum lock_byte byte, short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
}

static bool set_lock(int fd, int command, enum lock_byte byte, short type)
{
	struct flock request = range(byte, type);

	return !TEMP_FAILURE_RETRY(fcntl(fd, command, &request));
}

static int open_guarded(const char *path, int flags, struct error *err)
{
	for (;;) {
		AUTO_CLOSE int fd = private_file_open(path, flags, err);

		if (fd < 0)
			return -1;
		if (!set_lock(fd, F_SETLKW, GUARD_BYTE, F_WRLCK)) {
			fail_errno(err, "cannot lock %s", path);
			return -1;
		}
		if (path_still_names(path, fd))
			return file_take(&fd);
	}
}

static pid_t written_pid(int fd)
{
	char text[PID_TEXT_SIZE] = "";

	return pread(fd, text, sizeof text - 1, 0) > 0 ? (pid_t)strtol(text, NULL, 10) : 0;
}

/* 0 if nobody holds it; -1 if the holder is in another PID namespace. */
static pid_t find_holder(int fd)
{
	struct flock holder = range(OWNER_BYTE, F_WRLCK);

	/* A collector that was killed a moment ago may still have its session open. */
	process_outwait(written_pid(fd));
	if (fcntl(fd, F_GETLK, &holder) || holder.l_type == F_UNLCK)
		return 0;
	return holder.l_pid > 0 ? holder.l_pid : -1;
}

static void announce_stale(void)
{
	message_plain("Detected stale lock file. Removing.");
}

bool lock_take(struct lock *lock, const char *directory, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/lock", directory);
	AUTO_CLOSE int fd = open_guarded(path, O_CREAT, err);

	if (fd < 0)
		return false;
	if (find_holder(fd))
		return fail(err, "%s is in use by another collector, pid %d", directory,
			    written_pid(fd));
	if (written_pid(fd))
		announce_stale();
	if (!set_lock(fd, F_SETLK, OWNER_BYTE, F_WRLCK) || ftruncate(fd, 0))
		return fail_errno(err, "cannot lock %s", path);
	/* A full disk may refuse the pid, and the lock works without it. */
	dprintf(fd, "%d\n", getpid());
	set_lock(fd, F_SETLK, GUARD_BYTE, F_UNLCK);
	*lock = (struct lock){ TAKE(path), file_take(&fd) };
	return true;
}

bool lock_is_intact(const struct lock *lock)
{
	return lock->path && path_still_names(lock->path, lock->fd);
}

void lock_release(struct lock *lock)
{
	if (!lock->path)
		return;
	if (set_lock(lock->fd, F_SETLKW, GUARD_BYTE, F_WRLCK) && lock_is_intact(lock))
		unlink(lock->path);
	close(lock->fd);
	free(TAKE(lock->path));
}

pid_t lock_clear_stale(const char *directory)
{
	AUTO_FREE char *path = xasprintf("%s/lock", directory);
	AUTO_CLOSE int fd = open_guarded(path, 0, NULL);

	if (fd < 0)
		return 0;
	const pid_t holder = find_holder(fd);

	if (!holder && !unlink(path))
		announce_stale();
	return holder;
}
