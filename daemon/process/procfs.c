#include "daemon/process/procfs.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/tasks.h"

enum {
	LARGEST_FILE = 64 << 20,
	START_TIME_FIELD = 22
};

static bool read_executable(uint32_t tid, char path[PATH_MAX])
{
	AUTO_FREE char *link = xasprintf("/proc/%" PRIu32 "/exe", tid);
	const ssize_t length = readlink(link, path, PATH_MAX - 1);

	path[length > 0 ? length : 0] = '\0';
	return length > 0;
}

uint32_t procfs_live_thread(uint32_t pid)
{
	AUTO_VECTOR number_list tids = { 0 };
	char path[PATH_MAX];

	if (read_executable(pid, path))
		return pid;
	tasks_list_threads(pid, &tids);
	VECTOR_EACH(tid, &tids)
		if (*tid != pid && read_executable(*tid, path))
			return *tid;
	return pid;
}

/* The text lasts as long as `contents`, and is empty if the file cannot be read. */
static char *read_entry(uint32_t pid, const char *name, struct buffer *contents)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/%s", pid, name);

	file_read(path, LARGEST_FILE, contents, NULL);
	return buffer_text(contents);
}

/* The last number on the line that starts with `label`, or the first. */
static uint32_t status_number(const char *text, const char *label, bool last)
{
	const char *at = strstr(text, label);
	uint32_t number = 0;

	if (!at)
		return 0;
	at += strlen(label);
	for (char *end; *at == '\t'; at = end) {
		number = (uint32_t)strtoul(at + 1, &end, 10);
		if (!last)
			break;
	}
	return number;
}

bool procfs_status(uint32_t pid, struct procfs_status *status)
{
	AUTO(buffer_free) struct buffer contents = { 0 };
	const char *text = read_entry(pid, "status", &contents);

	status->tgid = status_number(text, "\nTgid:", false);
	status->parent_pid = status_number(text, "\nPPid:", false);
	status->inner_pid = status_number(text, "\nNStgid:", true) ?: status->tgid;
	status->uid = status_number(text, "\nUid:", true);
	return status->tgid != 0;
}

int64_t procfs_start_time(uint32_t pid)
{
	AUTO(buffer_free) struct buffer contents = { 0 };
	/* The second field is the command's name, which may hold anything. */
	const char *at = strrchr(read_entry(pid, "stat", &contents), ')');

	for (uint32_t field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return 0;
	const int64_t since_boot = strtoll(at, NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));

	return clock_wall() - clock_read(CLOCK_BOOTTIME) + since_boot;
}

/* procfs writes a newline in a path as \012, and escapes nothing else. */
static void unescape(char *path)
{
	for (char *at = path; (at = strstr(at, "\\012"));) {
		*at++ = '\n';
		memmove(at, at + 3, strlen(at + 3) + 1);
	}
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE   PATH */
static bool parse_executable_map(char *line, struct record_map *map)
{
	map->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	map->size = strtoull(line + 1, &line, 16) - map->start;
	if (strnlen(line, 6) < 6 || line[3] != 'x')
		return false;
	map->offset = strtoull(line + 6, &line, 16);
	line = *line ? strchr(line + 1, ' ') : NULL;
	if (!line)
		return false;
	map->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	unescape(line);
	map->path = line;
	return true;
}

struct listed_maps {
	uint32_t thread;
	struct buffer text; /* holds the paths */
	VECTOR(struct record_map) maps;
};

static void listed_maps_free(struct listed_maps *listed)
{
	buffer_free(&listed->text);
	VECTOR_FREE(&listed->maps);
}

static struct listed_maps list_maps(uint32_t pid)
{
	struct listed_maps listed = { .thread = procfs_live_thread(pid) };

	for (char *rest = read_entry(listed.thread, "maps", &listed.text); rest;) {
		struct record_map map = { 0 };

		if (parse_executable_map(strsep(&rest, "\n"), &map))
			VECTOR_PUSH(&listed.maps, map);
	}
	return listed;
}

static void adopt_maps(const struct processes *processes, struct process *process,
		       const struct listed_maps *listed)
{
	AUTO_VECTOR number_list tids = { 0 };
	const int64_t now = clock_wall();
	char executable[PATH_MAX];

	process->maps_read = processes->slice;
	process->losses = processes->losses;
	if (!listed->maps.count)
		return;
	address_map_free(&process->maps);
	const bool known = read_executable(listed->thread, executable);

	VECTOR_EACH(map, &listed->maps) {
		struct map_source *source = map_source_new(map);

		source->mapped_at = now;
		if (known)
			process->awaiting_executable = !strcmp(map->path, executable);
		process_map(processes, process, source, map->offset);
		map_source_release(source);
	}
	process->awaiting_executable = !process->executable;
	tasks_list_threads(process->pid, &tids);
	VECTOR_EACH(tid, &tids)
		process_add_thread(process, *tid);
	if (listed->thread != process->pid)
		table_remove(&process->threads, &process->pid);
}

void procfs_read_process(const struct processes *processes, struct process *process)
{
	AUTO(listed_maps_free) struct listed_maps listed = list_maps(process->pid);

	adopt_maps(processes, process, &listed);
}

static const struct record_map *listed_over(const struct listed_maps *listed, uint64_t start,
					    uint64_t end)
{
	VECTOR_EACH(map, &listed->maps)
		if (map->start < end && start < map->start + map->size)
			return map;
	return NULL;
}

/* A record may lack the inode, and gives the path from another root than procfs does. */
static bool is_same_program(const struct process *process, const struct listed_maps *listed)
{
	const struct map_source *known = process->executable;
	const struct record_map *map = listed_over(listed, known->start, known->end);

	if (!map)
		return false;
	struct map_source *there = map_source_new(map);
	const bool same = (known->inode && known->inode == there->inode) ||
			  !strcmp(text_base_name(known->path), text_base_name(there->path));

	map_source_release(there);
	return same;
}

void procfs_explain_sample(const struct processes *processes, struct process *process,
			   uint64_t address)
{
	AUTO(listed_maps_free) struct listed_maps listed = list_maps(process->pid);
	const bool has_moved_on = listed.maps.count && !process->awaiting_executable &&
				  !is_same_program(process, &listed);
	/* The exec's record may have been lost, and then only the address tells which came first.
	 */
	const bool sample_is_older = process->losses == processes->losses ||
				     (address_map_find(&process->maps, address) &&
				      !listed_over(&listed, address, address + 1));

	if (has_moved_on && sample_is_older)
		process->maps_read = processes->slice;
	else
		adopt_maps(processes, process, &listed);
}
