/*
 * Output for an ordinary file collects in memory, so that an error or a Ctrl-C leaves nothing
 * behind. It is then written to a draft, which is renamed over the file. Some files cannot be
 * replaced without changing what they are: those with a second name, an ACL or another owner, and
 * those in a read-only directory. They are overwritten, but only after the space has been reserved.
 */
#include "lib/base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

struct contents {
	int fd;
	off_t size;
	const struct stat *replaced; /* or NULL for a new file */
};

bool file_replace(const char *path, file_filler *fill, const void *context, struct error *err)
{
	AUTO_FREE char *draft =
		xasprintf("%.*s.pcprof-%d", (int)(text_base_name(path) - path), path, getpid());
	AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return fail_errno(err, "cannot write %s", path);
	if (fill(fd, context, err) && ((!close(file_take(&fd)) && !rename(draft, path)) ||
				       fail_errno(err, "cannot finish it")))
		return true;
	unlink(draft);
	return fail_context(err, "cannot write %s", path);
}

static bool copy_contents(int fd, const struct contents *contents)
{
	for (off_t done = 0; done < contents->size;)
		if (sendfile(fd, contents->fd, &done, (size_t)(contents->size - done)) <= 0)
			return false;
	return true;
}

static bool fill_draft(int fd, const void *context, struct error *err)
{
	const struct contents *contents = context;
	const struct stat *old = contents->replaced;

	if (old && (fchown(fd, old->st_uid, old->st_gid) || fchmod(fd, old->st_mode & 0777)))
		return fail_errno(err, "cannot keep its owner and permissions");
	return copy_contents(fd, contents) || fail_errno(err, "write failed");
}

static bool replace_existing(const char *path, int fd, const struct contents *contents)
{
	AUTO_FREE char *real = realpath(path, NULL);
	struct stat named;

	return real && !lstat(real, &named) && file_status_is_same(&named, contents->replaced) &&
	       named.st_nlink == 1 && fgetxattr(fd, "system.posix_acl_access", NULL, 0) < 0 &&
	       file_replace(real, fill_draft, contents, NULL);
}

static bool overwrite(int fd, const struct contents *contents)
{
	const int code = contents->size ? posix_fallocate(fd, 0, contents->size) : 0;

	if (!code)
		return copy_contents(fd, contents) && !ftruncate(fd, contents->size);
	/* A reservation that failed half way may have lengthened the file. */
	if (!ftruncate(fd, contents->replaced->st_size))
		errno = code;
	return false;
}

/*
 * An existing name is opened with O_CREAT for two reasons: that follows a dangling link, and it
 * makes the kernel apply its protections for files in shared directories such as /tmp.
 */
static bool put_in_place(const char *path, int source, struct error *err)
{
	struct contents contents = { .fd = source, .size = lseek(source, 0, SEEK_END) };
	struct stat old;

	if (lstat(path, &old))
		return file_replace(path, fill_draft, &contents, err);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);

	contents.replaced = &old;
	return (fd >= 0 && !fstat(fd, &old) &&
		(replace_existing(path, fd, &contents) || overwrite(fd, &contents))) ||
	       fail_errno(err, "cannot write %s", path);
}

/* /dev/stdout and /dev/fd/N may lead to an ordinary file, but it is the shell that manages it. */
static bool names_a_descriptor(const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS };
	AUTO_CLOSE int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);

	return fd < 0 && errno == ELOOP;
}

static bool can_create(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);

	return *path && !access(dirname(copy), W_OK | X_OK);
}

bool output_file_open(struct output_file *output, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	*output = (struct output_file){ .name = path ?: "to standard output" };
	if (!path) {
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (stat(path, &status)) {
		output->held_back = errno == ENOENT && can_create(path);
	} else if (!S_ISREG(status.st_mode) || names_a_descriptor(path)) {
		fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
	} else {
		output->held_back = !access(path, W_OK);
	}
	if (output->held_back)
		fd = memfd_create("output", MFD_CLOEXEC);
	if (fd < 0 || !(output->stream = fdopen(fd, "w")))
		return fail_errno(err, "cannot write %s", output->name);
	file_take(&fd);
	return true;
}

bool output_file_commit(struct output_file *output, struct error *err)
{
	if (fflush(output->stream) || ferror(output->stream))
		return fail_errno(err, "cannot write %s", output->name);
	if (!output->held_back)
		return true;
	if (!put_in_place(output->name, fileno(output->stream), err))
		return false;
	AUTO_CLOSE int fd = open(output->name, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);

	output->held_back = false;
	return (fd >= 0 && dup3(fd, fileno(output->stream), O_CLOEXEC) >= 0) ||
	       fail_errno(err, "cannot write %s", output->name);
}

void output_file_close(struct output_file *output)
{
	if (output->stream)
		fclose(TAKE(output->stream));
}
