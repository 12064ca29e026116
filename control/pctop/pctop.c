/*
 * pctop: pcrecord writes a temporary session, and pcreport --tui --watch shows it.
 *
 * The recorder and the command that it launches are detached with setsid. So they can neither
 * write over the screen nor take its keys, and one signal ends them all.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/base/options.h"
#include "lib/base/scratch.h"
#include "lib/base/text.h"
#include "lib/store/directory.h"

#define TICK (10 * MILLISECOND)
#define GRACE (3 * SECOND)

enum {
	STATUS_NOT_RUN = 127,
	LOG_TAIL = 2000,
};

struct program {
	pid_t pid;
	bool ended;
	int status;
};

struct top {
	struct program recorder, browser;
	sigset_t caught, inherited;
	int ending_signal; /* or 0 */
	const char *directory;
};

static void answer_standard_option(char **argv)
{
	static const char *const standard[] = { "--help",  "-h", "-?",       "-u",
						"--usage", "-v", "--version" };
	const struct command_spec command = {
		.name = "pctop",
		.synopsis = "[PCRECORD'S OPTIONS] [COMMAND [ARGUMENTS...]]",
		.summary =
			"Browse a profile while it is being recorded: of a command, of running\n"
			"processes (-p), of a cgroup or, by default, of the whole system.\n"
			"'pcrecord --help' lists the options. In the browser, p pauses, S saves\n"
			"the recording, ? lists the keys and q quits.",
		.examples = "sudo pctop\n"
			    "pctop -g -p 1234\n"
			    "pctop --wall ./server --test\n",
	};

	for (size_t i = 0; argv[1] && i < COUNT_OF(standard); i++)
		if (!strcmp(argv[1], standard[i]))
			options_parse(&command, 2, argv, NULL);
}

/* If `log` is not negative, the program is detached from the terminal and writes there. */
static bool start(struct top *top, struct program *program, text_list *arguments, int log,
		  struct error *err)
{
	VECTOR_PUSH(arguments, NULL);
	program->pid = fork();
	if (program->pid)
		return program->pid > 0 || fail_errno(err, "cannot start %s", *arguments->items);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (log >= 0) {
		setsid();
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(log, STDOUT_FILENO);
		dup2(log, STDERR_FILENO);
	}
	sigprocmask(SIG_SETMASK, &top->inherited, NULL);
	execvp(*arguments->items, arguments->items);
	fail_errno(err, "cannot run %s", *arguments->items);
	message_error("%s", err->message);
	_exit(STATUS_NOT_RUN);
}

/* The program is not reaped, so that its pid cannot be reused before it is signalled. */
static bool has_ended(struct program *program)
{
	siginfo_t info = { 0 };

	if (!program->ended) {
		program->ended =
			waitid(P_PID, (id_t)program->pid, &info, WEXITED | WNOHANG | WNOWAIT) ||
			info.si_pid;
		program->status = info.si_status;
	}
	return program->ended;
}

static void wait_for_signal(struct top *top, int64_t longest)
{
	const struct timespec timeout = clock_to_timespec(longest);
	const int number = sigtimedwait(&top->caught, NULL, &timeout);

	if (number > 0 && number != SIGCHLD)
		top->ending_signal = number;
}

static bool start_recorder(struct top *top, char *const *words, int log, struct error *err)
{
	AUTO(text_list_free) text_list arguments = { 0 };

	VECTOR_PUSH(&arguments, scratch_sibling_program("pcrecord"));
	VECTOR_PUSH(&arguments, xasprintf("--for-pctop=%s", top->directory));
	for (; *words; words++)
		VECTOR_PUSH(&arguments, xstrdup(*words));
	return start(top, &top->recorder, &arguments, log, err);
}

static bool recorder_has_failed(struct top *top)
{
	return has_ended(&top->recorder) && top->recorder.status;
}

/* A recorder that gives up removes its session, which leaves nothing to browse. */
static bool run_browser(struct top *top, struct error *err)
{
	AUTO_FREE char *session = session_path(top->directory, SESSION_CURRENT);
	AUTO(text_list_free) text_list arguments = { 0 };
	bool was_told = false;

	while (access(session, F_OK) && !has_ended(&top->recorder) && !top->ending_signal)
		wait_for_signal(top, TICK);
	if (top->ending_signal || access(session, F_OK))
		return true;
	VECTOR_PUSH(&arguments, scratch_sibling_program("pcreport"));
	text_split(&arguments, "--tui --watch=1", ' ');
	VECTOR_PUSH(&arguments, xasprintf("--session-dir=%s", top->directory));
	if (!start(top, &top->browser, &arguments, -1, err))
		return false;
	while (!has_ended(&top->browser)) {
		if (!was_told &&
		    (top->ending_signal || (recorder_has_failed(top) && access(session, F_OK))))
			was_told = !kill(top->browser.pid, SIGTERM);
		wait_for_signal(top, SECOND);
	}
	return true;
}

/* A process group's id is not reused while it has a member, so only ours get the signals. */
static void stop_recorder(struct top *top)
{
	const int64_t deadline = clock_monotonic() + GRACE;
	const pid_t group = top->recorder.pid;

	if (kill(-group, SIGTERM))
		kill(top->recorder.pid, SIGTERM);
	while ((!waitpid(group, NULL, WNOHANG) || !kill(-group, 0)) && clock_monotonic() < deadline)
		wait_for_signal(top, TICK);
	if (clock_monotonic() >= deadline)
		kill(-group, SIGKILL);
}

static void print_end_of_log(int log)
{
	const off_t size = lseek(log, 0, SEEK_END);
	char text[LOG_TAIL + 1] = "";
	const ssize_t length = pread(log, text, LOG_TAIL, size > LOG_TAIL ? size - LOG_TAIL : 0);

	if (length > 0)
		message_plain("%.*s", (int)length - (text[length - 1] == '\n'), text);
}

static void catch_signals(struct top *top)
{
	static const int numbers[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT };

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&top->caught);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaddset(&top->caught, numbers[i]);
	sigprocmask(SIG_BLOCK, &top->caught, &top->inherited);
}

int main(int argc, char **argv)
{
	struct top top = { 0 };
	struct error err;

	(void)argc;
	answer_standard_option(argv);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return message_error(
			"this needs a terminal: over ssh, use ssh -t. In a script, use "
			"pcrecord and pcreport");
	catch_signals(&top);
	top.directory = scratch_directory(&err);
	if (!top.directory)
		return message_error("%s", err.message);
	AUTO_FREE char *log_path = xasprintf("%s/output", top.directory);
	AUTO_CLOSE int log = file_open_plain(log_path, O_CREAT | O_APPEND, &err);

	if (log < 0 || !start_recorder(&top, argv + 1, log, &err))
		return message_error("%s", err.message);
	const bool browsed = run_browser(&top, &err);
	const bool failed = recorder_has_failed(&top);

	stop_recorder(&top);
	if (!browsed)
		return message_error("%s", err.message);
	if (failed || (!top.browser.pid && !top.ending_signal))
		print_end_of_log(log);
	if (top.ending_signal)
		return 128 + top.ending_signal;
	return failed || top.browser.status;
}
