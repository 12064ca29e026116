#include "daemon/cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

int cgroup_open(const char *cgroup, struct error *err)
{
	static const char *const mounts[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/",
					      "/sys/fs/cgroup/perf_event/" };

	for (size_t i = 0; i < COUNT_OF(mounts); i++) {
		AUTO_FREE char *path = xasprintf("%s%s", mounts[i], cgroup);
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct statfs system;

		if (fd >= 0 && !fstatfs(fd, &system) &&
		    (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC))
			return file_take(&fd);
	}
	fail(err, "%s is not a cgroup: give a directory below /sys/fs/cgroup", cgroup);
	return -1;
}
