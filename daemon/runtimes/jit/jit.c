#include "daemon/runtimes/jit/jit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/process/procfs.h"
#include "daemon/runtimes/jit/code.h"
#include "daemon/runtimes/node/node.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"

/* File times lag the clock by up to a tick, and a start time from procfs is as coarse. */
#define TIME_SLACK (30 * MILLISECOND)
/* A huge file is read over several looks, so that samples are not kept waiting. */
#define LONGEST_LOOK (500 * MILLISECOND)
/* No runtime writes this much between two functions, but a sparse file has terabytes of it. */
#define LONGEST_GAP (16 << 20)

enum listing_kind {
	DUMP,
	NODE_MAP, /* from the addon that pcrecord has Node load */
	PERF_MAP,
	LISTING_KINDS
};

struct listing_file {
	/* Held, because a runtime may write as it exits, and its container ends with it. */
	struct shared_file *directory;
	struct jit_position position;
	int64_t size, modified; /* when it was last read to its end */
	uint64_t listed;        /* the offset when a function was last found */
	bool abandoned;
};

struct jit_runtime {
	struct runtime runtime;
	struct jit_budget budget;
	uint64_t images_made;
};

/* One program's state. */
struct jit {
	const struct runtime_host *host;
	struct jit_budget *budget;
	struct map_source *dump; /* the jitdump file that it has mapped, or NULL */
	struct jit_code *code;   /* NULL, and the rest unset, until its generated code is hit */
	uint32_t inner_pid, owner;
	int64_t started; /* Unix time */
	int64_t looked;  /* monotonic */
	bool has_listing;
	struct listing_file files[LISTING_KINDS];
};

static struct jit *state_of(struct runtime *runtime, void **state)
{
	if (!*state) {
		struct jit *jit = *state = xcalloc(1, sizeof *jit);

		jit->host = runtime->host;
		jit->budget = &((struct jit_runtime *)runtime)->budget;
	}
	return *state;
}

/* `number` tells this program's image from the others in the run. */
static void begin_code(struct jit *jit, const struct process *process, uint64_t number)
{
	AUTO_FREE char *identity = xasprintf("jit:%s:%" PRIu64, jit->host->run->uuid, number);
	const struct finder *finder = jit->host->finder;
	const bool live = finder->processes->live;
	struct procfs_status status;

	if (!live || !procfs_status(process->pid, &status))
		status = (struct procfs_status){ .inner_pid = process->pid, .uid = geteuid() };
	jit->code = jit_code_new(binaries_use(finder->binaries, IMAGE_JIT, "[anon]", identity),
				 jit->budget);
	jit->inner_pid = status.inner_pid;
	jit->owner = status.uid;
	jit->started =
		process->started || !live ? process->started : procfs_start_time(process->pid);
}

static void end_program(void *state)
{
	struct jit *jit = state;

	jit_code_free(jit->code);
	map_source_release(jit->dump);
	for (size_t i = 0; i < COUNT_OF(jit->files); i++)
		shared_file_release(jit->files[i].directory);
	free(jit);
}

/*
 * Opens a perf map or jitdump file, unless it is older than the process or belongs to another user.
 * Anyone can write to /tmp, and an earlier process with the same pid may have left its map there.
 */
static int open_listing(struct jit *jit, const struct shared_file *directory, const char *path,
			struct stat *status)
{
	AUTO_CLOSE int handle = directory ? openat(directory->fd, text_base_name(path),
						   O_PATH | O_NOFOLLOW | O_CLOEXEC)
					  : -1;

	if (handle < 0 || fstat(handle, status) ||
	    clock_from_timespec(status->st_mtim) < jit->started - TIME_SLACK)
		return -1;
	if (status->st_uid == jit->owner || !status->st_uid)
		return file_reopen_regular(handle, path, NULL);
	warnings_add(jit->host->warnings,
		     "%s was ignored: it belongs to user %" PRIu32
		     ", and the process to user %" PRIu32,
		     path, status->st_uid, jit->owner);
	return -1;
}

static struct shared_file *open_directory(const struct finder *finder,
					  const struct process *process, enum listing_kind kind,
					  const char *path)
{
	AUTO_FREE char *directory = xstrndup(path, (size_t)(text_base_name(path) - path));
	AUTO_CLOSE int root = finder->processes->live ? finder_open_root(finder, process) : -1;
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	int fd = root >= 0 && *directory ? openat(root, directory + 1, flags) : -1;

	/* procfs gives a dump's path from our root, and a record from the process's. */
	if (fd < 0 && (root < 0 || kind == DUMP))
		fd = open(directory, flags);
	return fd >= 0 ? shared_file_new(fd) : NULL;
}

/* False if the deadline came before the end of the file. */
static bool read_entries(struct jit *jit, struct sandbox *sandbox, enum listing_kind kind, int fd,
			 const char *path, const struct stat *status, int64_t deadline)
{
	struct listing_file *file = &jit->files[kind];
	const enum jit_format format = kind == DUMP ? JIT_DUMP : JIT_PERF_MAP;
	const int64_t written =
		clock_from_timespec(status->st_mtim) - clock_wall() + clock_monotonic();

	do {
		const uint64_t before = file->position.offset;
		struct cursor entries;
		struct jit_entry entry;

		if (!jit_listing_ask(sandbox, fd, path, format, &file->position, &entries))
			return true;
		while (jit_listing_next(&entries, &entry)) {
			file->listed = file->position.offset;
			if (!jit_code_add(jit->code, &entry, written))
				warnings_add(jit->host->warnings,
					     "%s is too large: later functions have no names",
					     path);
		}
		file->abandoned = file->position.offset > file->listed + LONGEST_GAP;
		if (file->abandoned)
			warnings_add(jit->host->warnings,
				     "%s is damaged: later functions have no names", path);
		if (file->abandoned || file->position.offset == before ||
		    file->position.offset >= (uint64_t)status->st_size)
			return true;
	} while (clock_monotonic() <= deadline);
	return false;
}

/* False if there is no such file. */
static bool read_listing(struct jit *jit, const struct finder *finder,
			 const struct process *process, enum listing_kind kind, const char *path)
{
	struct listing_file *file = &jit->files[kind];
	const bool live = finder->processes->live;
	struct stat status;

	if (!file->directory)
		file->directory = open_directory(finder, process, kind, path);
	AUTO_CLOSE int fd = open_listing(jit, file->directory, path, &status);

	if (fd < 0 || file->abandoned ||
	    (status.st_size == file->size && clock_from_timespec(status.st_mtim) == file->modified))
		return fd >= 0;
	const int64_t began = clock_monotonic();
	bool finished = false;

	if (!live || jit_budget_has_time(jit->budget, began))
		finished = read_entries(jit, finder->sandbox, kind, fd, path, &status,
					live ? began + LONGEST_LOOK : INT64_MAX);
	else
		warnings_add(jit->host->warnings,
			     "some generated code has no names: JIT maps grew too fast to be read");
	jit_budget_spend(jit->budget, began, clock_monotonic());
	jit_code_set_behind(jit->code, !finished);
	if (finished) {
		file->size = status.st_size;
		file->modified = clock_from_timespec(status.st_mtim);
	}
	return true;
}

/* Brings the code up to date as of a sample's time. */
static void follow(struct jit *jit, const struct process *process, int64_t time)
{
	const struct finder *finder = jit->host->finder;

	/* The files need no new reading for a sample that was taken before they were last read. */
	if (!finder->same_host ||
	    (jit->looked && (!finder->processes->live || time <= jit->looked)))
		return;
	jit->looked = clock_monotonic();
	AUTO_FREE char *path = xasprintf("/tmp/perf-%" PRIu32 ".map", jit->inner_pid);
	AUTO_FREE char *node_path = node_map_path(jit->inner_pid);

	jit->has_listing |=
		(jit->dump && read_listing(jit, finder, process, DUMP, jit->dump->path)) ||
		(node_path && read_listing(jit, finder, process, NODE_MAP, node_path)) ||
		read_listing(jit, finder, process, PERF_MAP, path);
}

/* A program announces its jitdump file by mapping it. */
static bool note_map(struct runtime *runtime, void **state, struct map_source *source)
{
	if (!text_starts_with(text_base_name(source->path), "jit-") ||
	    !text_ends_with(source->path, ".dump"))
		return false;
	struct jit *jit = state_of(runtime, state);

	map_source_release(jit->dump);
	jit->dump = map_source_hold(source);
	return true;
}

static bool find_place(struct runtime *runtime, void **state, const struct process *process,
		       uint64_t address, int64_t time, struct place *place)
{
	struct jit *jit = state_of(runtime, state);

	if (!jit->code)
		begin_code(jit, process, ((struct jit_runtime *)runtime)->images_made++);
	follow(jit, process, time);
	*place = jit_code_place(jit->code, address, time);
	return true;
}

static void add_late_names(void *state, const struct process *process, int64_t time,
			   place_list *places)
{
	AUTO_VECTOR symbol_list symbols = { 0 };
	struct jit *jit = state;

	if (!jit->code || !jit_code_has_unnamed(jit->code))
		return;
	follow(jit, process, INT64_MAX);
	if (!jit->has_listing && node_owes_map(process, time))
		warnings_add(jit->host->warnings,
			     "JavaScript has no names, since Node writes no perf map: %s "
			     "NODE_OPTIONS='--perf-basic-prof " NODE_FRAMES_FLAG "'",
			     node_remedy());
	jit_code_late_names(jit->code, time, &symbols);
	VECTOR_EACH(symbol, &symbols)
		VECTOR_PUSH(places, { jit_code_binary(jit->code), symbol->offset, *symbol });
}

const struct runtime_type jit_runtime = {
	.size = sizeof(struct jit_runtime),
	.note_map = note_map,
	.find_place = find_place,
	.add_late_names = add_late_names,
	.end_program = end_program,
};
