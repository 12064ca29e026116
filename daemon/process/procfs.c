/*
 * Reads from procfs what no record has told: the maps, threads, names and arguments of processes
 * that were running before the recording began, or whose records were lost. A process can exit or
 * call exec at any moment, so what is read may be missing, or be about a later program.
 */
#include "daemon/process/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/process/finder.h"
#include "daemon/process/interpreters.h"
#include "daemon/process/moved_code.h"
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

static bool read_name(uint32_t pid, uint32_t tid, char name[COMM_SIZE])
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/task/%" PRIu32 "/comm", pid, tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t size = fd < 0 ? -1 : read(fd, name, COMM_SIZE);

	/* That takes off the newline, or what procfs adds to the name of a kernel worker. */
	name[size > 0 ? size - 1 : 0] = '\0';
	return size > 0;
}

void procfs_read_thread_name(uint32_t pid, struct thread *thread)
{
	char name[COMM_SIZE];

	if (read_name(pid, thread->key, name))
		thread_rename(thread, name);
}

static bool answer_arguments(int fd, struct cursor details, struct buffer *answer)
{
	(void)details;
	command_read_arguments(fd, answer);
	return true;
}

SANDBOX_QUESTION(arguments_question, .about_file = answer_arguments)

/*
 * The sandbox reads the arguments. They are in the process's memory, and a process can block
 * whoever reads that for ever.
 */
static struct cursor ask_arguments(struct sandbox *sandbox, uint32_t tid)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/cmdline", tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct cursor arguments;

	sandbox_question(sandbox);
	return fd >= 0 && sandbox_ask(sandbox, &arguments_question, fd, path, &arguments)
		       ? arguments
		       : (struct cursor){ 0 };
}

void procfs_read_command(const struct processes *processes, struct process *process)
{
	const char *executable = process->executable ? process->executable->path : "";
	const bool with_line = processes_keep_line(processes, process);
	struct cursor arguments = { 0 };
	char name[COMM_SIZE];

	if (!read_name(process->pid, process->pid, name))
		return;
	if (with_line || interpreter_is_known(name) ||
	    (*executable && !comm_matches(name, text_base_name(executable))))
		arguments =
			ask_arguments(processes->finder->sandbox, procfs_live_thread(process->pid));
	process_set_command(process, command_from_running(name, executable, arguments, with_line));
}

struct command *procfs_command_after_exec(const struct processes *processes,
					  const struct process *process, const char *comm,
					  int64_t time)
{
	const bool with_line = processes_keep_line(processes, process);
	char name[COMM_SIZE];

	if ((!with_line && !command_needs_arguments(comm)) ||
	    !read_name(process->pid, process->pid, name))
		return NULL;
	const struct cursor arguments = ask_arguments(processes->finder->sandbox, process->pid);
	struct cursor first = arguments;
	const bool is_same = (read_name(process->pid, process->pid, name) && !strcmp(name, comm)) ||
			     comm_matches(comm, text_base_name(cursor_string(&first)));
	const int64_t started = procfs_start_time(process->pid);

	/*
	 * If either test fails, the process has called exec again since, or its pid has been
	 * reused.
	 */
	return is_same && started && started <= time + MILLISECOND
		       ? command_from_exec(comm, arguments, with_line)
		       : NULL;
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
static bool parse_map(char *line, struct record_map *map)
{
	map->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	map->size = strtoull(line + 1, &line, 16) - map->start;
	if (strnlen(line, 6) < 6)
		return false;
	map->executable = line[3] == 'x';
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

/* Anonymous code that is next to the rest of a file may be that file's code, moved. */
struct neighbours {
	struct record_map before, code, after;
};

struct listed_maps {
	uint32_t thread;
	struct buffer text;             /* holds the paths */
	VECTOR(struct record_map) maps; /* the executable ones */
	VECTOR(struct neighbours) enclosed;
};

static void listed_maps_free(struct listed_maps *listed)
{
	buffer_free(&listed->text);
	VECTOR_FREE(&listed->maps);
	VECTOR_FREE(&listed->enclosed);
}

/* Code is either between two parts of its file, or the first part. */
static bool may_be_moved_code(const struct neighbours *maps)
{
	const struct record_map *code = &maps->code, *after = &maps->after;

	return code->executable && after->inode && code->inode != after->inode &&
	       (!code->inode || text_ends_with(code->path, " (deleted)")) &&
	       (maps->before.inode == after->inode || after->offset);
}

static struct listed_maps list_maps(uint32_t pid)
{
	struct listed_maps listed = { .thread = procfs_live_thread(pid) };
	struct neighbours last = { 0 };

	for (char *rest = read_entry(listed.thread, "maps", &listed.text); rest;) {
		struct record_map map = { 0 };

		if (!parse_map(strsep(&rest, "\n"), &map))
			continue;
		if (map.executable)
			VECTOR_PUSH(&listed.maps, map);
		last = (struct neighbours){ last.code, last.after, map };
		if (may_be_moved_code(&last))
			VECTOR_PUSH(&listed.enclosed, last);
	}
	return listed;
}

/*
 * Where the code is in the file depends on the linker: as far from the part before it as in memory,
 * or else where that part ends, in its last page or the next. Without such a part it comes first.
 */
static void adopt_moved_code(const struct processes *processes, struct process *process,
			     const struct neighbours *maps, const char *executable)
{
	const struct record_map *before = &maps->before, *after = &maps->after;
	const bool between = before->inode == after->inode;
	const uint64_t end = before->offset + before->size;
	const uint64_t offsets[] = {
		between ? before->offset + (maps->code.start - before->start) : 0,
		end,
		end - (uint64_t)getpagesize(),
	};
	const bool in_step =
		between && before->start - before->offset == after->start - after->offset;
	struct record_map map = *after;
	bool found = false;

	map.start = maps->code.start;
	map.size = maps->code.size;
	for (size_t i = 0; i < (between ? COUNT_OF(offsets) : 1) && !found; i++) {
		map.offset = offsets[i];
		struct map_source *source = map_source_new(&map);
		const struct mapping mapping = { source->start, source->end, map.offset, source };

		source->mapped_at = clock_wall();
		found = moved_code_is_copy(processes, process, &mapping, in_step && !i);
		if (found) {
			process->awaiting_executable = !strcmp(map.path, executable);
			process_map(processes, process, source, map.offset);
		}
		map_source_release(source);
	}
}

static void adopt_threads(struct process *process, bool missed_records)
{
	AUTO_VECTOR number_list tids = { 0 };

	tasks_list_threads(process->pid, &tids);
	VECTOR_EACH(tid, &tids) {
		struct thread *thread = process_add_thread(process, *tid);

		if (missed_records || !*thread->name)
			procfs_read_thread_name(process->pid, thread);
	}
}

static void adopt_maps(const struct processes *processes, struct process *process,
		       const struct listed_maps *listed)
{
	const bool missed_records = process->losses != processes->losses;
	AUTO_FREE char *before = xstrdup(process->executable ? process->executable->path : "");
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
		source->listed = true;
		if (known)
			process->awaiting_executable = !strcmp(map->path, executable);
		process_map(processes, process, source, map->offset);
		map_source_release(source);
	}
	VECTOR_EACH(maps, &listed->enclosed)
		adopt_moved_code(processes, process, maps, executable);
	process->awaiting_executable = !process->executable;
	adopt_threads(process, missed_records);
	if (listed->thread != process->pid)
		threads_end(&process->threads, process->pid, processes->slice);
	if (!process->command ||
	    (missed_records && process->executable &&
	     strcmp(text_base_name(before), text_base_name(process->executable->path)) != 0))
		procfs_read_command(processes, process);
}

void procfs_read_process(const struct processes *processes, struct process *process)
{
	AUTO(listed_maps_free) struct listed_maps listed = list_maps(process->pid);

	adopt_maps(processes, process, &listed);
	if (listed.maps.count)
		return;
	/* It is a kernel thread, or not ours to look into. Its children inherit these names. */
	procfs_read_thread_name(process->pid, process_add_thread(process, process->pid));
	procfs_read_command(processes, process);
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
	/*
	 * If the exec's record may have been lost, only the sample's address shows whether it was
	 * taken in the old program or the new one.
	 */
	const bool sample_is_older = process->losses == processes->losses ||
				     (address_map_find(&process->maps, address) &&
				      !listed_over(&listed, address, address + 1));

	if (has_moved_on && sample_is_older)
		process->maps_read = processes->slice;
	else
		adopt_maps(processes, process, &listed);
}
