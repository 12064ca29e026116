#include "daemon/process/finder.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/process/procfs.h"
#include "daemon/process/vdso.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/image/candidate_paths.h"

enum {
	MOST_IDENTITIES = 4096,
	MOST_ANCESTORS = 16,
	MOST_DESCRIPTORS_SEARCHED = 1024
};

struct known_file {
	struct file_stamp {
		uint64_t device, inode;
		int64_t size, modified, changed;
		uint64_t member_code; /* for a member of an archive, a mapping's offset */
	} key;
	char identity[IDENTITY_SIZE]; /* empty if there is no such member */
	uint64_t code_end;
	struct archive_member member;
};

struct known_inode {
	struct inode_key {
		uint64_t device, inode; /* as records give them */
	} key;
	struct binary *binary; /* held */
};

/*
 * How a candidate file was reached. A route through the process leads to the very file that it has
 * mapped. A name may lead to another file by now.
 */
enum route {
	THROUGH_PROCESS,
	BY_NAME,
	COPY
};

void finder_init(struct finder *finder, struct binaries *binaries,
		 const struct processes *processes)
{
	*finder = (struct finder){ .binaries = binaries,
				   .processes = processes,
				   .identities = TABLE_OF(struct known_file),
				   .inodes = TABLE_OF(struct known_inode) };
}

static void forget_inodes(struct finder *finder)
{
	TABLE_EACH(struct known_inode, known, &finder->inodes)
		binary_release(known->binary);
	table_clear(&finder->inodes);
}

void finder_free(struct finder *finder)
{
	forget_inodes(finder);
	table_free(&finder->inodes);
	table_free(&finder->identities);
}

static struct file_stamp stamp_of(const struct stat *status)
{
	return (struct file_stamp){ status->st_dev,
				    status->st_ino,
				    status->st_size,
				    clock_from_timespec(status->st_mtim),
				    clock_from_timespec(status->st_ctim),
				    0 };
}

static struct known_file *add_known(struct finder *finder, const struct file_stamp *stamp)
{
	if (finder->identities.count >= MOST_IDENTITIES)
		table_clear(&finder->identities);
	return table_upsert(&finder->identities, stamp, NULL);
}

static const struct known_file *identify(struct finder *finder, const struct map_source *source,
					 int fd, const struct file_stamp *stamp)
{
	struct known_file *known = table_find(&finder->identities, stamp);
	const struct asked_file file = { fd, source->kind, source->path, "" };

	if (known)
		return known;
	known = add_known(finder, stamp);
	if (ask_identity(finder->sandbox, &file, known->identity, &known->code_end))
		return known;
	table_remove(&finder->identities, stamp);
	return NULL;
}

/*
 * Whether a file's time stamp is from before it was mapped. A stamp in the future counts too, since
 * it was set before the clock stepped back.
 */
static bool predates_mapping(const struct map_source *source, int64_t time)
{
	return time <= source->mapped_at || time > clock_wall();
}

static bool is_unchanged(const struct finder *finder, const struct map_source *source,
			 const struct file_stamp *stamp, enum route route)
{
	if (route == COPY)
		return finder->same_host;
	if (!finder->same_host || stamp->inode != source->inode)
		return false;
	/*
	 * Unlinking or renaming a file also moves its change time, so the modification time may
	 * stand in. But a copy can keep that time, so it is trusted only for a file that was
	 * reached through the process.
	 */
	return predates_mapping(source, stamp->changed) ||
	       (route == THROUGH_PROCESS && predates_mapping(source, stamp->modified));
}

/* perf pads a short build ID with zeroes. */
static bool has_build_id(const char *identity, const char *build_id)
{
	const size_t length = strlen(identity);

	return text_starts_with(build_id, identity) &&
	       !build_id[length + strspn(build_id + length, "0")];
}

static void bind_source(struct finder *finder, struct map_source *source, const char *path,
			const char *identity)
{
	struct binary *before = source->binary;

	source->binary = binaries_use(finder->binaries, source->kind, path, identity);
	binary_end_use(before);
}

static char *member_path(const struct map_source *source, const struct archive_member *member)
{
	return xasprintf("%s" ARCHIVE_SEPARATOR "%s", source->path, member->name);
}

/* Leaves in `copy` a file that holds the member, if it had to be read. */
static const struct known_file *identify_member(struct finder *finder,
						const struct map_source *source, int fd,
						struct file_stamp stamp, int *copy)
{
	stamp.member_code = source->offset;
	struct known_file *known = table_find(&finder->identities, &stamp);

	if (known)
		return known;
	known = add_known(finder, &stamp);
	if (ask_member(finder->sandbox, fd, source->path, source->offset, &known->member))
		*copy = archive_member_copy(fd, &known->member);
	AUTO_FREE char *path = member_path(source, &known->member);

	if (!sandbox_may_see(*copy) ||
	    !ask_identity(finder->sandbox, &(struct asked_file){ *copy, IMAGE_FILE, path, "" },
			  known->identity, &known->code_end))
		*known->identity = '\0';
	return known;
}

/* For code that is mapped out of an archive. Its binary's file is a copy of the member. */
static bool bind_member(struct finder *finder, struct map_source *source, int fd,
			const struct file_stamp *stamp)
{
	AUTO_CLOSE int copy = -1;

	source->member_sought = true;
	if (!source->offset)
		return false;
	const struct known_file *known = identify_member(finder, source, fd, *stamp, &copy);

	if (!*known->identity)
		return false;
	AUTO_FREE char *path = member_path(source, &known->member);

	source->member_start = known->member.start;
	bind_source(finder, source, path, known->identity);
	if (!source->binary->file && copy < 0)
		copy = archive_member_copy(fd, &known->member);
	if (copy >= 0)
		binary_adopt_file(source->binary, &copy);
	return true;
}

/* A name that led to another file system may be one process's trick, so that is not shared. */
static void remember_inode(struct finder *finder, const struct map_source *source,
			   const struct file_stamp *stamp, enum route route)
{
	if (!source->device || (route != THROUGH_PROCESS && stamp->device != source->device))
		return;
	if (finder->inodes.count >= MOST_IDENTITIES)
		forget_inodes(finder);
	struct known_inode *known = table_upsert(
		&finder->inodes, &(struct inode_key){ source->device, source->inode }, NULL);
	struct binary *before = known->binary;

	known->binary = binary_hold(source->binary);
	if (before)
		binary_release(before);
}

/*
 * Tries one candidate file, and takes over the descriptor `opened`, which may be -1. Returns true
 * once the search can end.
 */
static bool consider(struct finder *finder, struct map_source *source, int opened, enum route route)
{
	AUTO_CLOSE int fd = opened;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return false;
	const struct file_stamp stamp = stamp_of(&status);

	if (!sandbox_may_see(fd)) {
		/* Runtimes keep generated code in memory files, to map it twice. */
		if (route == THROUGH_PROCESS && source->deleted && stamp.inode == source->inode &&
		    !source->member_start)
			source->kind = IMAGE_JIT;
		return source->kind == IMAGE_JIT ||
		       (source->kind == IMAGE_FILE && is_unchanged(finder, source, &stamp, route) &&
			bind_member(finder, source, fd, &stamp));
	}
	if (!*source->build_id && !is_unchanged(finder, source, &stamp, route))
		return false;
	const struct known_file *known = identify(finder, source, fd, &stamp);

	if (!known || (*source->build_id && !has_build_id(known->identity, source->build_id)))
		return false;
	if (source->member_start)
		return bind_member(finder, source, fd, &stamp);
	bind_source(finder, source, source->path, known->identity);
	source->binary->code_end = known->code_end;
	binary_adopt_file(source->binary, &fd);
	remember_inode(finder, source, &stamp, route);
	return true;
}

/* A build runs the same few programs thousands of times, and searching procfs for each is slow. */
static bool search_open_files(struct finder *finder, struct map_source *source)
{
	const struct known_inode *known =
		table_find(&finder->inodes, &(struct inode_key){ source->device, source->inode });

	return known && known->binary->file &&
	       consider(finder, source, fcntl(known->binary->file->fd, F_DUPFD_CLOEXEC, 0),
			BY_NAME);
}

PRINTF_LIKE(1, 2) static int open_formatted(const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	const int length = vsnprintf(path, sizeof path, format, args);

	va_end(args);
	return length < PATH_MAX ? file_open_regular(AT_FDCWD, path, NULL) : -1;
}

int finder_open_root(const struct finder *finder, const struct process *process)
{
	for (uint32_t step = 0; process && step < MOST_ANCESTORS; step++) {
		AUTO_FREE char *path =
			xasprintf("/proc/%" PRIu32 "/root", procfs_live_thread(process->pid));
		const int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (root >= 0)
			return root;
		process = processes_find(finder->processes, process->parent_pid);
	}
	return -1;
}

/* Without privilege, a deleted library can be reached only if the process has it open. */
static bool search_descriptors(struct finder *finder, struct map_source *source, uint32_t thread)
{
	AUTO_FREE char *directory = xasprintf("/proc/%" PRIu32 "/fd", thread);
	DIR *listing = opendir(directory);
	const struct dirent *entry;
	bool found = false;

	if (!listing)
		return false;
	for (uint32_t i = 0; !found && i < MOST_DESCRIPTORS_SEARCHED && (entry = readdir(listing));
	     i++) {
		char target[PATH_MAX] = "";

		if (readlinkat(dirfd(listing), entry->d_name, target, sizeof target - 1) > 0 &&
		    text_starts_with(target, source->path))
			found = consider(finder, source,
					 file_open_regular(dirfd(listing), entry->d_name, NULL),
					 THROUGH_PROCESS);
	}
	closedir(listing);
	return found;
}

static bool search_process(struct finder *finder, const struct process *process,
			   struct map_source *source)
{
	const uint32_t thread = procfs_live_thread(process->pid);

	if (source == process->executable &&
	    consider(finder, source, open_formatted("/proc/%" PRIu32 "/exe", thread),
		     THROUGH_PROCESS))
		return true;
	if (consider(finder, source,
		     open_formatted("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, thread,
				    source->start, source->end),
		     THROUGH_PROCESS))
		return true;
	AUTO_CLOSE int root = finder_open_root(finder, process);

	return (root >= 0 && consider(finder, source,
				      file_open_regular(root, source->path + 1, NULL), BY_NAME)) ||
	       (source->deleted && search_descriptors(finder, source, thread));
}

/*
 * A copy elsewhere is a different inode, so only its build ID can show that it is the right file.
 */
static bool search_image_paths(struct finder *finder, struct map_source *source)
{
	if (!finder->image_paths || !*source->build_id)
		return false;
	VECTOR_EACH(path, finder->image_paths)
		if (!strcmp(text_base_name(*path), text_base_name(source->path)) &&
		    consider(finder, source, file_open_regular(AT_FDCWD, *path, NULL), BY_NAME))
			return true;
	return false;
}

static void search(struct finder *finder, const struct process *process, struct map_source *source)
{
	const bool live = finder->processes->live;

	if (source->kind == IMAGE_VDSO) {
		if (live || *source->build_id || source->end > UINT32_MAX)
			consider(finder, source,
				 vdso_copy(live ? procfs_live_thread(process->pid) : 0,
					   source->start, source->end),
				 COPY);
		return;
	}
	if (source->path[0] != '/' || search_open_files(finder, source) ||
	    (live && search_process(finder, process, source)) ||
	    search_image_paths(finder, source) ||
	    consider(finder, source, file_open_regular(AT_FDCWD, source->path, NULL), BY_NAME))
		return;
	AUTO_FREE char *kept =
		!live && *source->build_id ? candidate_in_perf_cache(source->build_id) : NULL;

	if (kept)
		consider(finder, source, file_open_regular(AT_FDCWD, kept, NULL), BY_NAME);
}

/* A program may carry a library at its end, and map that out of its own file. */
static void look_past_code(struct finder *finder, struct map_source *source)
{
	const struct binary *binary = source->binary;
	struct stat status;

	if (source->member_sought || !binary->file || !binary->code_end ||
	    source->offset < binary->code_end || fstat(binary->file->fd, &status))
		return;
	struct shared_file *file = shared_file_hold(binary->file);
	const struct file_stamp stamp = stamp_of(&status);

	bind_member(finder, source, file->fd, &stamp);
	shared_file_release(file);
}

struct binary *finder_binary(struct finder *finder, const struct process *process,
			     struct map_source *source)
{
	const uint64_t slice = finder->processes->live ? finder->processes->slice : 1;

	if (source->binary &&
	    (source->binary->file || (source->searched == slice && !source->binary->closed_early)))
		return source->binary;
	if (!source->binary)
		bind_source(finder, source, source->path, source->build_id);
	source->searched = slice;
	source->binary->closed_early = false;
	if (!source->binary->file)
		search(finder, process, source);
	look_past_code(finder, source);
	return source->binary;
}
