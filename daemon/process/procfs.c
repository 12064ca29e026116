/*
 * Reads from procfs what no record has told: the names and arguments of processes that were running
 * before the recording began, or whose records were lost. A process can exit or call exec at any
 * moment, so what is read may be missing, or be about a later program.
 */
#include "daemon/process/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/process/finder.h"
#include "daemon/process/interpreters.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/tasks.h"

enum {
	LARGEST_FILE = 64 << 20,
	START_TIME_FIELD = 22
};

bool procfs_read_executable(uint32_t tid, char path[PATH_MAX])
{
	AUTO_FREE char *link = xasprintf("/proc/%" PRIu32 "/exe", tid);
	const ssize_t length = readlink(link, path, PATH_MAX - 1);

	path[length > 0 ? length : 0] = '\0';
	return length > 0;
}

uint32_t procfs_live_thread(uint32_t pid)
{
	AUTO_VECTOR number_list tids = { 0 };
	char path[PATH_MAX];

	if (procfs_read_executable(pid, path))
		return pid;
	tasks_list_threads(pid, &tids);
	VECTOR_EACH(tid, &tids)
		if (*tid != pid && procfs_read_executable(*tid, path))
			return *tid;
	return pid;
}

char *procfs_read_entry(uint32_t pid, const char *name, struct buffer *contents)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/%s", pid, name);

	file_read(path, LARGEST_FILE, contents, NULL);
	return buffer_text(contents);
}

/* The last number on the line that starts with `label`, or the first. */
static uint32_t status_number(const char *text, const char *label, bool last)
{
	const char *at = strstr(text, label);
	uint32_t number = 0;

	if (!at)
		return 0;
	at += strlen(label);
	for (char *end; *at == '\t'; at = end) {
		number = (uint32_t)strtoul(at + 1, &end, 10);
		if (!last)
			break;
	}
	return number;
}

bool procfs_status(uint32_t pid, struct procfs_status *status)
{
	AUTO(buffer_free) struct buffer contents = { 0 };
	const char *text = procfs_read_entry(pid, "status", &contents);

	status->tgid = status_number(text, "\nTgid:", false);
	status->parent_pid = status_number(text, "\nPPid:", false);
	status->inner_pid = status_number(text, "\nNStgid:", true) ?: status->tgid;
	status->uid = status_number(text, "\nUid:", true);
	return status->tgid != 0;
}

int64_t procfs_start_time(uint32_t pid)
{
	AUTO(buffer_free) struct buffer contents = { 0 };
	/* The second field is the command's name, which may hold anything. */
	const char *at = strrchr(procfs_read_entry(pid, "stat", &contents), ')');

	for (uint32_t field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return 0;
	const int64_t since_boot = strtoll(at, NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));

	return clock_wall() - clock_read(CLOCK_BOOTTIME) + since_boot;
}

static bool read_name(uint32_t pid, uint32_t tid, char name[COMM_SIZE])
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/task/%" PRIu32 "/comm", pid, tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t size = fd < 0 ? -1 : read(fd, name, COMM_SIZE);

	/* That takes off the newline, or what procfs adds to the name of a kernel worker. */
	name[size > 0 ? size - 1 : 0] = '\0';
	return size > 0;
}

void procfs_read_thread_name(uint32_t pid, struct thread *thread)
{
	char name[COMM_SIZE];

	if (read_name(pid, thread->key, name))
		thread_rename(thread, name);
}

static bool answer_arguments(int fd, struct cursor details, struct buffer *answer)
{
	(void)details;
	command_read_arguments(fd, answer);
	return true;
}

SANDBOX_QUESTION(arguments_question, .about_file = answer_arguments)

/*
 * The sandbox reads the arguments. They are in the process's memory, and a process can block
 * whoever reads that for ever.
 */
static struct cursor ask_arguments(struct sandbox *sandbox, uint32_t tid)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/cmdline", tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct cursor arguments;

	sandbox_question(sandbox);
	return fd >= 0 && sandbox_ask(sandbox, &arguments_question, fd, path, &arguments)
		       ? arguments
		       : (struct cursor){ 0 };
}

void procfs_read_command(const struct processes *processes, struct process *process)
{
	const char *executable = process->executable ? process->executable->path : "";
	const bool with_line = processes_keep_line(processes, process);
	struct cursor arguments = { 0 };
	char name[COMM_SIZE];

	if (!read_name(process->pid, process->pid, name))
		return;
	if (with_line || interpreter_is_known(name) ||
	    (*executable && !comm_matches(name, text_base_name(executable))))
		arguments =
			ask_arguments(processes->finder->sandbox, procfs_live_thread(process->pid));
	process_set_command(process, command_from_running(name, executable, arguments, with_line));
}

struct command *procfs_command_after_exec(const struct processes *processes,
					  const struct process *process, const char *comm,
					  int64_t time)
{
	const bool with_line = processes_keep_line(processes, process);
	char name[COMM_SIZE];

	if ((!with_line && !command_needs_arguments(comm)) ||
	    !read_name(process->pid, process->pid, name))
		return NULL;
	const struct cursor arguments = ask_arguments(processes->finder->sandbox, process->pid);
	struct cursor first = arguments;
	const bool is_same = (read_name(process->pid, process->pid, name) && !strcmp(name, comm)) ||
			     comm_matches(comm, text_base_name(cursor_string(&first)));
	const int64_t started = procfs_start_time(process->pid);

	/*
	 * If either test fails, the process has called exec again since, or its pid has been
	 * reused.
	 */
	return is_same && started && started <= time + MILLISECOND
		       ? command_from_exec(comm, arguments, with_line)
		       : NULL;
}
