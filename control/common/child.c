#include "control/common/child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"

enum {
	NOT_RUN_STATUS = 127,
	SIGNAL_STATUS_BASE = 128
};

/* What this process was started with, and has since changed for the sake of measuring. */
static struct {
	char **environment;
	sigset_t blocked;
	struct sigaction actions[NSIG];
	struct rlimit limits[RLIM_NLIMITS];
} inheritance;

static void remember_inheritance(void)
{
	size_t count = 0;

	while (environ && environ[count])
		count++;
	inheritance.environment = xcalloc(count + 1, sizeof *environ);
	for (size_t i = 0; i < count; i++)
		inheritance.environment[i] = environ[i];
	sigprocmask(SIG_BLOCK, NULL, &inheritance.blocked);
	for (int number = 1; number < NSIG; number++)
		sigaction(number, NULL, &inheritance.actions[number]);
	for (unsigned resource = 0; resource < RLIM_NLIMITS; resource++)
		getrlimit(resource, &inheritance.limits[resource]);
}

static void restore_inheritance(void)
{
	for (unsigned resource = 0; resource < RLIM_NLIMITS; resource++)
		setrlimit(resource, &inheritance.limits[resource]);
	for (int number = 1; number < NSIG; number++)
		sigaction(number, &inheritance.actions[number], NULL);
	sigprocmask(SIG_SETMASK, &inheritance.blocked, NULL);
}

/* 0, or the errno that exec would give. */
static int check_program(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return S_ISREG(status.st_mode) && !access(path, X_OK) ? 0 : EACCES;
}

static char *search_path(const char *name, struct error *err)
{
	const char *path = getenv("PATH");
	AUTO_FREE char *directories = xstrdup(path ? path : "/usr/local/bin:/usr/bin:/bin");
	AUTO_FREE char *refused = NULL;

	for (char *rest = directories; rest;) {
		const char *directory = strsep(&rest, ":");
		AUTO_FREE char *candidate = xasprintf("%s/%s", *directory ? directory : ".", name);
		const int code = check_program(candidate);

		if (!code)
			return TAKE(candidate);
		if (code == EACCES && !refused && !access(candidate, F_OK))
			refused = TAKE(candidate);
	}
	if (refused)
		fail(err, "cannot run %s: %s", refused, strerror(EACCES));
	else if (!check_program(name))
		fail(err, "%s: command not found: for the one in this directory, write ./%s", name,
		     name);
	else if (strchr(name, '='))
		fail(err, "%s: command not found: to set a variable, write env %s COMMAND", name,
		     name);
	else
		fail(err, "%s: command not found", name);
	return NULL;
}

static char *find_program(const char *name, struct error *err)
{
	if (!strchr(name, '/'))
		return search_path(name, err);
	errno = check_program(name);
	if (!errno)
		return xstrdup(name);
	fail_errno(err, "cannot run %s", name);
	return NULL;
}

/* The kernel detaches an ordinary user's events from a process that gains privilege. */
static void warn_if_privileged(const char *program)
{
	struct stat status;

	if (geteuid() && !stat(program, &status) &&
	    ((status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
	     (status.st_mode & S_ISGID && status.st_gid != getegid())))
		message_warning("%s is set-user-ID or set-group-ID, so the kernel hides it and its "
				"children from you. Put sudo first: sudo %s ...",
				program, program_invocation_short_name);
}

/*
 * The child runs the command when a byte arrives through the gate. If the gate closes instead, as
 * it does when the parent dies, the command never runs.
 */
static _Noreturn void run_when_released(int gate, const char *program, char *const *argv)
{
	char go;

	restore_inheritance();
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		execve(program, argv, inheritance.environment);
		const int code = errno;

		send(gate, &code, sizeof code, MSG_NOSIGNAL);
	}
	_exit(NOT_RUN_STATUS);
}

bool child_start(struct child *child, char *const *argv, struct error *err)
{
	AUTO_FREE char *program = find_program(argv[0], err);
	int ends[2];

	if (!program)
		return strchr(argv[0], ' ') &&
		       fail(err,
			    "%s\nNo shell reads the command: leave the quotes out, or use sh -c",
			    err->message);
	if (!inheritance.environment) {
		remember_inheritance();
		warn_if_privileged(program);
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot start %s", argv[0]);
	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	const pid_t pid = fork();

	if (pid < 0)
		return fail_errno(err, "cannot start %s", argv[0]);
	if (!pid) {
		file_close(&ours);
		run_when_released(theirs, program, argv);
	}
	/* If our parent had it ignored, the kernel would discard the command's status. */
	signal(SIGCHLD, SIG_DFL);
	*child = (struct child){
		.pid = pid, .name = argv[0], .gate = file_take(&ours), .held = true
	};
	return true;
}

static int64_t from_timeval(struct timeval time)
{
	return clock_from_timespec((struct timespec){ time.tv_sec, time.tv_usec * 1000 });
}

static void reap(struct child *child, int flags)
{
	struct rusage usage = { 0 };

	if (!child->pid || child->ended ||
	    !TEMP_FAILURE_RETRY(wait4(child->pid, &child->status, flags, &usage)))
		return;
	child->ended = true;
	child->end_time = clock_monotonic();
	child->user_time = from_timeval(usage.ru_utime);
	child->system_time = from_timeval(usage.ru_stime);
}

void child_abandon(struct child *child)
{
	if (!child->held)
		return;
	child->held = false;
	file_close(&child->gate);
	kill(child->pid, SIGKILL);
	reap(child, 0);
}

bool child_release(struct child *child, struct error *err)
{
	int code = 0;

	if (send(child->gate, "", 1, MSG_NOSIGNAL) != 1 ||
	    TEMP_FAILURE_RETRY(recv(child->gate, &code, sizeof code, MSG_WAITALL)) < 0)
		code = ECANCELED;
	if (!code) {
		child->held = false;
		file_close(&child->gate);
		return true;
	}
	child_abandon(child);
	if (code == ENOENT)
		return fail(err, "cannot run %s: its interpreter or loader is missing",
			    child->name);
	if (code == ENOEXEC)
		return fail(err,
			    "cannot run %s: it is no program for this machine and has no #! line",
			    child->name);
	errno = code;
	return fail_errno(err, "cannot run %s", child->name);
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

static sigset_t caught_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGQUIT);
	sigaddset(&set, SIGTERM);
	/* A blocked signal is queued even while ignored, which would defeat nohup. */
	if (!is_ignored(SIGHUP))
		sigaddset(&set, SIGHUP);
	return set;
}

void child_catch_signals(void)
{
	const sigset_t set = caught_signals();

	sigprocmask(SIG_BLOCK, &set, NULL);
}

/*
 * Whether the command got this signal too. The terminal sends its signals to the whole foreground
 * process group, except for a hang-up, which goes only to the leader of the session.
 */
static bool reached_command(const struct child *child, const siginfo_t *info)
{
	return info->si_code == SI_KERNEL && getpgid(child->pid) == getpgrp() &&
	       !(info->si_signo == SIGHUP && getsid(0) == getpid());
}

static void pass_on(const struct child *child, const siginfo_t *info)
{
	/*
	 * A script's background jobs ignore SIGINT, and the command has inherited that. So it gets
	 * SIGTERM instead.
	 */
	if (is_ignored(info->si_signo))
		kill(child->pid, SIGTERM);
	else if (!reached_command(child, info))
		kill(child->pid, info->si_signo);
}

enum child_wake child_wait(struct child *child, int64_t deadline)
{
	const sigset_t set = caught_signals();

	for (;;) {
		reap(child, WNOHANG);
		if (child->ended)
			return CHILD_ENDED;
		const int64_t left = deadline - clock_monotonic();
		const struct timespec timeout = clock_to_timespec(left > 0 ? left : 0);
		siginfo_t info;
		const int number = sigtimedwait(&set, &info, &timeout);

		/* Ctrl-C is not meant for a background job that was told to ignore it. */
		if (number > 0 && info.si_code == SI_KERNEL && is_ignored(number))
			continue;
		if (number > 0 && number != SIGCHLD) {
			if (child->pid)
				pass_on(child, &info);
			return CHILD_INTERRUPTED;
		}
		if (number < 0 && errno == EAGAIN)
			return CHILD_DEADLINE;
	}
}

bool child_take_interrupt(void)
{
	return child_wait(&(struct child){ 0 }, 0) == CHILD_INTERRUPTED;
}

int child_exit_status(const struct child *child)
{
	return WIFSIGNALED(child->status) ? SIGNAL_STATUS_BASE + WTERMSIG(child->status)
					  : WEXITSTATUS(child->status);
}

void child_report_failure(const struct child *child)
{
	if (WIFSIGNALED(child->status))
		message_plain("profiled app was killed by signal %d (%s)", WTERMSIG(child->status),
			      strsignal(WTERMSIG(child->status)));
	else if (WEXITSTATUS(child->status))
		message_plain("profiled app exited with the following status: %d",
			      WEXITSTATUS(child->status));
}
