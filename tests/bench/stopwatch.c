/*
 * stopwatch FILE for|within SECONDS COMMAND...
 *
 * Runs the command over and over for that long, or once with that much time at most. FILE
 * gets the elapsed seconds, the CPU seconds of all its processes, and the peak kilobytes of the
 * largest. A child starts with its parent's peak, so the parent has to be as small as this one.
 */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"

static sigset_t awaited;

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static pid_t start(char **command)
{
	const pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	setpgid(pid, pid);
	if (pid)
		return pid;
	sigprocmask(SIG_UNBLOCK, &awaited, NULL);
	execvp(command[0], command);
	err(127, "%s", command[0]);
}

/* Orphans become our children, so their time is counted too. */
static void kill_group(pid_t pid)
{
	kill(-pid, SIGKILL);
	while (waitpid(-pid, NULL, 0) > 0)
		continue;
}

/* Returns whether it ended in time. */
static bool run(char **command, int64_t deadline)
{
	const pid_t pid = start(command);
	int status;

	while (waitpid(pid, &status, WNOHANG) != pid) {
		const struct timespec left =
			clock_to_timespec(deadline - clock_read(CLOCK_MONOTONIC));
		const int caught = sigtimedwait(&awaited, NULL, &left);

		if (caught == SIGCHLD || (caught < 0 && errno == EINTR))
			continue;
		kill_group(pid);
		if (caught > 0)
			exit(128 + caught);
		return false;
	}
	if (status)
		errx(1, "%s failed", command[0]);
	return true;
}

int main(int argc, char **argv)
{
	if (argc < 5)
		errx(2, "usage: stopwatch FILE for|within SECONDS COMMAND...");
	const int64_t started = clock_read(CLOCK_MONOTONIC);
	const int64_t deadline = started + (int64_t)(strtod(argv[3], NULL) * SECOND);
	struct rusage usage;

	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGINT);
	sigaddset(&awaited, SIGTERM);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);
	while (run(argv + 4, deadline) && !strcmp(argv[2], "for"))
		continue;
	const int64_t elapsed = clock_read(CLOCK_MONOTONIC) - started;
	FILE *file = fopen(argv[1], "we");

	if (!file || getrusage(RUSAGE_CHILDREN, &usage))
		err(1, "%s", argv[1]);
	fprintf(file, "%.6f %.6f %ld\n", (double)elapsed / SECOND,
		seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), usage.ru_maxrss);
	return fclose(file) != 0;
}
