/*
 * A report is often ended by a signal, as in `pcreport | head`. So the directory is removed by a
 * shell, which waits for the end of a pipe that only its parent holds open.
 */
#include "lib/base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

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

/* Closing the pipe would not do, since a child that has yet to exec holds it too. */
static void wait_for_removal(void)
{
	const bool was_empty = !rmdir(scratch.path);

	if (waitpid(scratch.remover, NULL, WNOHANG))
		return;
	if (was_empty || write(scratch.lifeline, "\n", 1) != 1)
		kill(scratch.remover, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(scratch.remover, NULL, 0));
}

/* Other users may be let into the directory, and rm is not misled by links that they change. */
static bool start_remover(char *path)
{
	char *const arguments[] = { "sh", "-c", "trap '' HUP INT TERM; read -r _; rm -rf -- \"$0\"",
				    path, NULL };
	char *const environment[] = { "PATH=/usr/bin:/bin", NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	const int failure = posix_spawn(&scratch.remover, "/bin/sh", &actions, &attributes,
					arguments, environment);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	close(ends[0]);
	scratch.lifeline = ends[1];
	if (failure)
		file_close(&scratch.lifeline);
	errno = failure;
	return !failure;
}

const char *scratch_directory_in(const char *parent, struct error *err)
{
	if (scratch.path)
		return scratch.path;
	AUTO_FREE char *absolute = realpath(parent, NULL);
	AUTO_FREE char *path = absolute ? xasprintf("%s/pcprof-XXXXXX", absolute) : NULL;

	if (!path || !mkdtemp(path)) {
		fail_errno(err, "cannot make a directory in %s (TMPDIR chooses another)", parent);
		return NULL;
	}
	if (!start_remover(path)) {
		fail_errno(err, "cannot start /bin/sh");
		rmdir(path);
		return NULL;
	}
	scratch.path = TAKE(path);
	atexit(wait_for_removal);
	return scratch.path;
}

const char *scratch_directory(struct error *err)
{
	const char *chosen = getenv("TMPDIR");

	return scratch_directory_in(chosen && *chosen ? chosen : "/tmp", err);
}
