/*
 * Reads /proc/PID/maps for processes whose mappings no record has told: they were running before
 * the recording began, their records were lost, or they have moved their code. By then a process
 * may have exited or called exec, so the list may be empty, or be that of a later program.
 */
#include "daemon/process/procfs_maps.h"

#include <unistd.h>

#include "daemon/process/moved_code.h"
#include "daemon/process/procfs.h"
#include "lib/base/clock.h"
#include "lib/base/tasks.h"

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

	for (char *rest = procfs_read_entry(listed.thread, "maps", &listed.text); rest;) {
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
	const bool known = procfs_read_executable(listed->thread, executable);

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
