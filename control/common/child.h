/*
 * Running the user's command under measurement, and waiting for it or for an interrupt.
 *
 * The command is forked and then held before its exec, so that events can be attached to it. No
 * shell is involved, and it inherits the caller's descriptors, limits and signal settings.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "lib/base/error.h"

#define CHILD_NO_DEADLINE INT64_MAX

/* All zeroes means that there is no command. */
struct child {
	pid_t pid;
	const char *name;
	int gate; /* open while `held` */
	bool held, ended;
	/* The rest are set once it has `ended`. */
	int status;                     /* as from waitpid */
	int64_t end_time;               /* on the monotonic clock */
	int64_t user_time, system_time; /* with those of the children that it waited for */
};

enum child_wake {
	CHILD_DEADLINE,
	CHILD_ENDED,
	CHILD_INTERRUPTED,
};

/*
 * Fails at once if the command is missing or not executable. Make the first call before changing
 * any signal, limit or variable: every command gets them as they were then. No other thread may be
 * running, and `argv` must outlive the child.
 */
bool child_start(struct child *child, char *const *argv, struct error *err);
/* Returns once the exec has succeeded or failed. */
bool child_release(struct child *child, struct error *err);
/* Ends a command that is still held, which then never runs. One that was released is left alone. */
void child_abandon(struct child *child);

/* From here on, SIGINT, SIGQUIT, SIGTERM and SIGHUP wait for child_wait. Call it before threads. */
void child_catch_signals(void);
/*
 * Sleeps until the command ends, an interrupt comes, or the monotonic deadline. An interrupt is
 * passed on to the command, unless the terminal has already sent it there.
 */
enum child_wake child_wait(struct child *child, int64_t deadline);
/* Whether an interrupt has come that child_wait has not reported. */
bool child_take_interrupt(void);

/* As a shell gives it: the command's exit code, or 128 plus the signal that killed it. */
int child_exit_status(const struct child *child);
/* Says on stderr how the command ended, unless it succeeded. */
void child_report_failure(const struct child *child);
