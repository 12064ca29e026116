/*
 * A report is often ended by a signal, as in `pcreport | head`. So the directory is removed by a
 * child process, which waits for the end of a pipe that only its parent holds open.
 */
#include "lib/base/scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

enum {
	MOST_OPEN_DIRECTORIES = 8
};

static struct {
	char *path;
	int lifeline;
	pid_t remover;
} scratch;

char *scratch_sibling_file(const char *name, int access_mode)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *path =
		self ? xasprintf("%.*s%s", (int)(text_base_name(self) - self), self, name) : NULL;

	return path && !access(path, access_mode) ? TAKE(path) : NULL;
}

char *scratch_sibling_program(const char *name)
{
	return scratch_sibling_file(name, X_OK) ?: xstrdup(name);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	remove(path);
	return 0;
}

static _Noreturn void remove_when_orphaned(const char *path, int lifeline)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (stream != lifeline)
			close(stream);
	while (read(lifeline, &byte, 1) > 0)
		continue;
	nftw(path, remove_entry, MOST_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
	_exit(0);
}

static void wait_for_removal(void)
{
	file_close(&scratch.lifeline);
	waitpid(scratch.remover, NULL, 0);
}

const char *scratch_directory(struct error *err)
{
	if (scratch.path)
		return scratch.path;
	const char *chosen = getenv("TMPDIR"), *parent = chosen && *chosen ? chosen : "/tmp";
	AUTO_FREE char *path = xasprintf("%s/pcprof-XXXXXX", parent);
	int ends[2];

	if (!mkdtemp(path)) {
		fail_errno(err, "cannot make a directory in %s (TMPDIR chooses another)", parent);
		return NULL;
	}
	if (pipe2(ends, O_CLOEXEC) || (scratch.remover = fork()) < 0) {
		fail_errno(err, "cannot start a process");
		rmdir(path);
		return NULL;
	}
	close(ends[scratch.remover ? 0 : 1]);
	if (!scratch.remover)
		remove_when_orphaned(path, ends[0]);
	scratch.lifeline = ends[1];
	scratch.path = TAKE(path);
	atexit(wait_for_removal);
	return scratch.path;
}
