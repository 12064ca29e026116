#include "daemon/sources/libpc/search.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "daemon/collector/collector_state.h"
#include "daemon/process/cgroup.h"
#include "daemon/process/descent.h"
#include "daemon/process/procfs.h"
#include "daemon/sources/libpc/membership.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/tasks.h"
#include "lib/pc/protocol.h"

#define REGION_LINK "/memfd:" REGION_FILE_NAME " (deleted)"
#define LONGEST_PAUSE (64 * SECOND)

enum {
	LARGEST_PROC_FILE = 64 << 20,
	MOST_LINKS = 1 << 16,
};

/* Only the kernel can make a file on the file system that holds our own memfds. */
static bool is_memfd(int handle, struct stat *status)
{
	AUTO_CLOSE int own = memfd_create("", MFD_CLOEXEC);
	struct stat model;
	struct statx found;

	/*
	 * This statx asks for no attributes and no synchronization, so it cannot block on a file
	 * system that a user controls.
	 */
	return !fstat(own, &model) &&
	       !statx(handle, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &found) &&
	       makedev(found.stx_dev_major, found.stx_dev_minor) == model.st_dev &&
	       !fstat(handle, status);
}

/* The link may change under us, so the file is opened only once it is known to be a memfd. */
static bool admit_link(struct offer_queue *queue, int directory, const char *name, uint32_t pid)
{
	AUTO_CLOSE int handle = openat(directory, name, O_PATH | O_CLOEXEC);
	const struct file_route route = file_route(handle);
	char target[sizeof REGION_LINK + 1] = "";
	struct stat link, status;

	if (handle < 0 || readlink(route.text, target, sizeof target - 1) < 0 ||
	    strcmp(target, REGION_LINK) != 0 ||
	    fstatat(directory, name, &link, AT_SYMLINK_NOFOLLOW) || !(link.st_mode & S_IWUSR) ||
	    !is_memfd(handle, &status))
		return false;
	AUTO_CLOSE int fd = open(route.text, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		offer_queue_admit(
			queue, (struct offer){
				       .fd = fd, .pid = pid, .uid = status.st_uid, .found = true });
	return fd >= 0;
}

static bool admit_links(struct offer_queue *queue, uint32_t pid, uint32_t tid, const char *kind)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/%s", tid, kind);
	DIR *listing = opendir(path);
	const struct dirent *entry;
	bool found = false;

	if (!listing)
		return false;
	for (uint32_t i = 0; i < MOST_LINKS && (entry = readdir(listing)); i++)
		found |= admit_link(queue, dirfd(listing), entry->d_name, pid);
	closedir(listing);
	return found;
}

/* Only root may follow map_files, which serves even if the program has closed its descriptors. */
static void search_process(struct offer_queue *queue, uint32_t pid)
{
	const uint32_t tid = procfs_live_thread(pid);
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/maps", tid);
	AUTO(buffer_free) struct buffer maps = { 0 };

	if (file_read(path, LARGEST_PROC_FILE, &maps, NULL) &&
	    strstr(buffer_text(&maps), REGION_LINK) && !admit_links(queue, pid, tid, "map_files"))
		admit_links(queue, pid, tid, "fd");
}

bool search_wants(const struct search *search, struct collector *collector, uint32_t pid)
{
	return search->options->scope == SCOPE_CGROUP
		       ? membership_in_cgroup(search->cgroup, collector, pid)
		       : collector_is_target(collector, pid);
}

void search_begin(struct search *search, const struct live_options *options,
		  struct collector *collector, struct offer_queue *queue)
{
	const bool by_cgroup = options->scope == SCOPE_CGROUP;
	AUTO_VECTOR number_list pids = { 0 };

	*search = (struct search){ .options = options,
				   .cgroup = by_cgroup ? cgroup_open(options->setup->cgroup, NULL)
						       : -1,
				   .began = clock_wall() };
	stat("/proc/self/ns/net", &search->network);
	stat("/proc/self/ns/user", &search->users);
	if (by_cgroup || options->scope == SCOPE_SYSTEM)
		tasks_list_processes(&pids);
	else if (options->scope == SCOPE_PROCESSES)
		descent_resume_targets(&collector->processes, &options->pids, &pids);
	VECTOR_EACH(pid, &pids)
		if (!by_cgroup || membership_in_cgroup(search->cgroup, collector, *pid))
			search_process(queue, *pid);
}

void search_end(struct search *search)
{
	file_close(&search->cgroup);
}

static bool is_in_other_namespace(uint32_t pid, const char *kind, const struct stat *ours)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/ns/%s", pid, kind);
	struct stat theirs;

	return !stat(path, &theirs) && !file_status_is_same(&theirs, ours);
}

/*
 * A program is searched at each harvest in its first seconds, and then at intervals that grow with
 * its age.
 */
static bool is_due(const struct search *search, const struct process *process, int64_t now)
{
	const int64_t start = MAX(process->started, search->began);
	int64_t pause = SECOND;

	if (process->started && now - start < 4 * SECOND)
		return true;
	while (pause < LONGEST_PAUSE && 4 * pause < now - start)
		pause *= 2;
	if (!process->started)
		pause = MAX(pause, LONGEST_PAUSE / 4);
	return (now - start) / pause != (MAX(search->searched, start) - start) / pause;
}

/* An abstract address belongs to a network namespace, and the uid in it to a user namespace. */
void search_unheard(struct search *search, struct collector *collector, struct offer_queue *queue)
{
	const int64_t now = clock_wall();

	TABLE_EACH(const struct process_entry, entry, &collector->processes.by_pid) {
		const struct process *process = entry->process;

		if (process->executable && !process->exited && is_due(search, process, now) &&
		    (!offer_queue_is_listening(queue) ||
		     is_in_other_namespace(process->pid, "net", &search->network) ||
		     is_in_other_namespace(process->pid, "user", &search->users)) &&
		    search_wants(search, collector, process->pid))
			search_process(queue, process->pid);
	}
	search->searched = now;
}
