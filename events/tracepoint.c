#include "events/tracepoint.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

static char *events_directory(const char *sysfs, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/kernel/tracing/events", sysfs);

	/* Some distributions mount tracefs only inside debugfs. */
	if (access(path, X_OK) && errno == ENOENT) {
		free(path);
		path = xasprintf("%s/kernel/debug/tracing/events", sysfs);
	}
	if (!access(path, X_OK))
		return TAKE(path);
	if (errno == EACCES)
		fail(err, "tracepoints need root. Run this with sudo");
	else
		fail(err,
		     "tracefs is not mounted: run 'mount -t tracefs tracefs %s/kernel/tracing'",
		     sysfs);
	return NULL;
}

bool tracepoint_list(const char *sysfs, text_list *names, struct error *err)
{
	AUTO_FREE char *events = events_directory(sysfs, err);
	AUTO(globfree) glob_t found = { 0 };

	if (!events)
		return false;
	AUTO_FREE char *pattern = xasprintf("%s/*/*/id", events);

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *inside = found.gl_pathv[i] + strlen(events) + 1;
		char *name = xstrndup(inside, strlen(inside) - strlen("/id"));

		name[strcspn(name, "/")] = ':';
		VECTOR_PUSH(names, name);
	}
	return true;
}

static void reject(const char *sysfs, const char *group, const char *name, struct error *err)
{
	AUTO_FREE char *typed = xasprintf("%s:%s", group, name);
	AUTO(text_list_free) text_list names = { 0 };
	size_t least = strlen(typed) / 3;
	const char *nearest = NULL;

	tracepoint_list(sysfs, &names, NULL);
	VECTOR_EACH(known, &names) {
		const size_t distance = text_distance(typed, *known);

		if (distance < least) {
			least = distance;
			nearest = *known;
		}
	}
	fail(err, "there is no tracepoint %s. %s%s%s'pchelp --tracepoints' lists them", typed,
	     nearest ? "Did you mean " : "", nearest ?: "", nearest ? "? " : "");
}

char *tracepoint_directory(const char *sysfs, const char *group, const char *name,
			   struct error *err)
{
	AUTO_FREE char *events = events_directory(sysfs, err);

	if (!events)
		return NULL;
	AUTO_FREE char *path = xasprintf("%s/%s/%s", events, group, name);
	AUTO_FREE char *id = xasprintf("%s/id", path);

	if (!strpbrk(group, "/.") && !strpbrk(name, "/.") && !access(id, F_OK))
		return TAKE(path);
	reject(sysfs, group, name, err);
	return NULL;
}

bool tracepoint_id(const char *sysfs, const char *group, const char *name, uint64_t *id,
		   struct error *err)
{
	AUTO_FREE char *directory = tracepoint_directory(sysfs, group, name, err);

	if (!directory)
		return false;
	AUTO_FREE char *path = xasprintf("%s/id", directory);
	const int64_t number = file_read_integer(path, -1);

	*id = (uint64_t)number;
	return number >= 0 || fail(err, "cannot read %s. Run this with sudo", path);
}
