/*
 * These are plain files that behave as those of procfs do, by means of leases. The kernel holds up
 * whoever opens a leased file, and tells the holder. We then write the present figures, or zero
 * them, put a new leased file in its place, and close the old one, which lets the opener go on. So
 * nothing is written while nobody looks, and a reset has happened by the time that `echo` returns.
 *
 * On a file system without leases, the files are rewritten and checked once a second instead.
 */
#include "daemon/sources/libpc/files.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/thread.h"
#include "lib/store/directory.h"

#define DIRECTORY_NAME "perf"
#define DRAFT_NAME ".new"

struct served_file {
	char name[16];
	uint32_t cpu;
	bool resets;
	int fd;
	bool leased;
};

struct path_files {
	struct source_host *host;
	struct running_totals *totals;
	char *path;
	int directory;
	VECTOR(struct served_file) served; /* `reset` comes first */
	pthread_t thread;
	sem_t ready;
	bool has_thread;
	atomic_bool ending;
};

/* A read lease is broken only by a writer. */
static int lease_type(const struct served_file *file)
{
	return file->resets ? F_RDLCK : F_WRLCK;
}

static bool set_contents(int fd, const char *text, size_t size)
{
	return pwrite(fd, text, size, 0) == (ssize_t)size && !ftruncate(fd, (off_t)size);
}

static void replace(const struct path_files *files, struct served_file *file, const char *text,
		    size_t size)
{
	const struct f_owner_ex owner = { F_OWNER_TID, gettid() };

	unlinkat(files->directory, DRAFT_NAME, 0);
	AUTO_CLOSE int old = file_take(&file->fd);
	AUTO_CLOSE int fd =
		openat(files->directory, DRAFT_NAME,
		       (file->resets ? O_RDONLY : O_RDWR) | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (old >= 0 && file->leased && !file->resets)
		set_contents(old, text, size);
	file->leased = false;
	if (fd < 0 || !session_grant_access(fd, &files->host->options->store, NULL) ||
	    (size && !set_contents(fd, text, size)))
		return;
	const bool leased =
		!fcntl(fd, F_SETOWN_EX, &owner) && !fcntl(fd, F_SETLEASE, lease_type(file));

	if (renameat(files->directory, DRAFT_NAME, files->directory, file->name))
		return;
	file->fd = file_take(&fd);
	file->leased = leased;
}

static void serve_file(const struct path_files *files, struct served_file *file)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return;
	if (!file->resets)
		running_totals_print(files->totals, file->cpu, out);
	else if (file->fd >= 0)
		running_totals_zero(files->totals);
	fclose(out);
	replace(files, file, text, size);
}

static bool is_wanted(const struct served_file *file)
{
	struct stat status;

	if (file->leased)
		return fcntl(file->fd, F_GETLEASE) != lease_type(file);
	return !file->resets || fstat(file->fd, &status) || status.st_size;
}

/* Returns whether every file is leased. */
static bool serve_round(struct path_files *files, bool fresh)
{
	bool all_leased = true;

	VECTOR_EACH(file, &files->served) {
		if (is_wanted(file)) {
			if (!fresh)
				files->host->refresh(files->host);
			fresh = true;
			serve_file(files, file);
		}
		all_leased &= file->leased;
	}
	return all_leased;
}

static void *serve(void *argument)
{
	static const struct timespec second = { .tv_sec = 1 };
	struct path_files *files = argument;
	bool all_leased = serve_round(files, true);
	sigset_t wake;

	sem_post(&files->ready);
	sigemptyset(&wake);
	sigaddset(&wake, SIGIO);
	for (;;) {
		sigtimedwait(&wake, NULL, all_leased ? NULL : &second);
		if (files->ending)
			return NULL;
		all_leased = serve_round(files, false);
	}
}

/* Once it is known to be ours, and only we may write to it, nothing can be planted inside. */
static bool open_directory(struct path_files *files, struct error *err)
{
	struct stat status;

	if (mkdir(files->path, 0700) && errno != EEXIST)
		return fail_errno(err, "cannot create %s", files->path);
	AUTO_CLOSE int fd = open(files->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &status) || status.st_uid != geteuid())
		return fail(err, "%s is a link, a file or another user's directory: remove it",
			    files->path);
	if (!session_grant_access(fd, &files->host->options->store, err))
		return false;
	files->directory = file_take(&fd);
	return true;
}

static void list_files(struct path_files *files)
{
	const uint32_t cpus = (uint32_t)get_nprocs_conf();

	VECTOR_PUSH(&files->served, { .name = "reset", .resets = true, .fd = -1 });
	VECTOR_PUSH(&files->served, { .name = "all", .cpu = TALLY_NONE, .fd = -1 });
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct served_file file = { .cpu = cpu, .fd = -1 };

		snprintf(file.name, sizeof file.name, "%u", cpu);
		VECTOR_PUSH(&files->served, file);
	}
}

struct path_files *path_files_open(struct source_host *host, struct running_totals *totals,
				   struct error *err)
{
	struct path_files *files = xcalloc(1, sizeof *files);

	files->host = host;
	files->totals = totals;
	files->path = xasprintf("%s/" DIRECTORY_NAME, host->options->directory);
	files->directory = -1;
	sem_init(&files->ready, 0, 0);
	list_files(files);
	files->has_thread =
		open_directory(files, err) && thread_start(&files->thread, serve, files, err);
	if (!files->has_thread) {
		path_files_close(files);
		return NULL;
	}
	TEMP_FAILURE_RETRY(sem_wait(&files->ready));
	return files;
}

void path_files_close(struct path_files *files)
{
	if (!files)
		return;
	if (files->has_thread) {
		files->ending = true;
		pthread_kill(files->thread, SIGIO);
		pthread_join(files->thread, NULL);
		VECTOR_EACH(file, &files->served) {
			unlinkat(files->directory, file->name, 0);
			file_close(&file->fd);
		}
		rmdir(files->path);
	}
	file_close(&files->directory);
	VECTOR_FREE(&files->served);
	free(files->path);
	free(files);
}
