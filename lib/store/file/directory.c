#include "lib/store/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/store/file/session_file.h"

const char *session_home(void)
{
	const char *home = getenv("PCPROF_DIR");

	return home && *home ? home : "/var/lib/pcprof";
}

char *session_path(const char *directory, const char *name)
{
	return xasprintf("%s/samples/%s" SESSION_SUFFIX, directory, name);
}

char *session_stem(const char *path)
{
	const size_t suffix = text_ends_with(path, SESSION_SUFFIX) ? strlen(SESSION_SUFFIX) : 0;

	return xstrndup(path, strlen(path) - suffix);
}

/* Each file guards itself, so a directory that we make lets anyone through, whatever the umask. */
static bool make_directory(const char *path, bool shared, struct error *err)
{
	if (mkdir(path, 0755))
		return errno == EEXIST || fail_errno(err, "cannot create the directory %s", path);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return !shared || (fd >= 0 && (!fchmod(fd, 0755) || errno == EPERM)) ||
	       fail_errno(err, "cannot set the access of %s", path);
}

bool session_directory_create(const char *directory, const struct session_options *options,
			      struct error *err)
{
	const bool shared = !geteuid() || options->reader != SESSION_NO_USER ||
			    options->group != SESSION_NO_GROUP;
	AUTO_FREE char *samples = xasprintf("%s/samples", directory);
	AUTO_FREE char *current = session_path(directory, SESSION_CURRENT);

	for (const char *end = samples; *end;) {
		end = strchrnul(end + 1, '/');
		AUTO_FREE char *prefix = xstrndup(samples, (size_t)(end - samples));

		if (!make_directory(prefix, shared, err))
			return false;
	}
	return session_file_check_parent(current, err);
}

bool session_directory_create_personal(const char *directory, const struct session_options *options,
				       struct error *err)
{
	const bool existed = !access(directory, F_OK);
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	struct stat parent;

	if (!session_directory_create(directory, options, err))
		return false;
	AUTO_CLOSE int top = existed || geteuid() ? -1 : open(directory, flags);
	AUTO_CLOSE int samples = top < 0 ? -1 : openat(top, "samples", flags);

	if (samples < 0 || fstatat(top, "..", &parent, 0) || parent.st_uid != options->reader)
		return true;
	/* Some file systems have no owners to change. */
	return (!fchown(samples, parent.st_uid, parent.st_gid) &&
		!fchown(top, parent.st_uid, parent.st_gid)) ||
	       errno == EPERM || errno == EOPNOTSUPP ||
	       fail_errno(err, "cannot give %s to the user who ran sudo", directory);
}
