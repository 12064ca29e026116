#include "daemon/process/cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

/* The perf_event controller is in the unified hierarchy unless it is mounted on its own. */
static char *find_hierarchy(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *found = NULL;

	if (!mounts)
		return NULL;
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		if ((!found && !strcmp(mount->mnt_type, "cgroup2")) ||
		    (!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event"))) {
			free(found);
			found = xstrdup(mount->mnt_dir);
		}
	}
	endmntent(mounts);
	return found;
}

static int open_if_cgroup(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs system;

	if (fd < 0 || fstatfs(fd, &system) ||
	    (system.f_type != CGROUP2_SUPER_MAGIC && system.f_type != CGROUP_SUPER_MAGIC))
		return -1;
	return file_take(&fd);
}

int cgroup_open(const char *name, struct error *err)
{
	AUTO_FREE char *hierarchy = find_hierarchy();
	AUTO_FREE char *path = xasprintf("%s/%s", hierarchy ?: "", name + (*name == '/'));
	int fd = open_if_cgroup(name);

	if (fd < 0)
		fd = open_if_cgroup(path);
	if (fd < 0 && hierarchy)
		fail(err,
		     "there is no cgroup %s: give a directory under %s, as in /proc/PID/cgroup",
		     name, hierarchy);
	else if (fd < 0)
		fail(err, "cannot find the cgroup %s: no cgroup2 file system is mounted", name);
	return fd;
}

bool cgroup_explain_refusal(const char *name, struct error *err)
{
	AUTO_FREE char *hierarchy = find_hierarchy();

	return fail(err,
		    "the kernel cannot sample the cgroup %s: it must be under %s, and the kernel "
		    "must have "
		    "CONFIG_CGROUP_PERF. Where no controller has ever been enabled, write +pids to "
		    "cgroup.subtree_control there first",
		    name, hierarchy ?: "a cgroup2 mount");
}
