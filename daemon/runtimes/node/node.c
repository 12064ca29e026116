#include "daemon/runtimes/node/node.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/process/procfs.h"
#include "lib/base/file.h"

enum {
	LONGEST_PROC_FILE = 4 << 20,
	LOG_BYTES_CHECKED = 64 << 10,
};

struct node_runtime {
	struct runtime runtime;
	int lifeline[2]; /* a pipe, which ends when this process does */
	bool has_lifeline;
};

struct program {
	uint32_t pid;
	char *map; /* NULL unless it is ours to remove */
	pid_t guard;
	/* Its working directory and its parent's, one of which should be where it started. */
	struct shared_file *directories[2];
	bool owns_logs, may_have_logs;
};

/* Like the environment, this belongs to the whole process. */
static bool asked_for_maps;

static bool mentions_map(const char *text)
{
	return strstr(text, "perf-basic-prof") || strstr(text, "perf_basic_prof") ||
	       strstr(text, "--perf-prof") || strstr(text, "--perf_prof");
}

void node_ask_for_maps(char *const *command)
{
	const char *users = getenv("NODE_OPTIONS") ?: "";

	for (; *command; command++)
		if (mentions_map(*command))
			return;
	if (mentions_map(users))
		return;
	/* The user's come last, so that they prevail. */
	AUTO_FREE char *options = xasprintf(NODE_MAP_FLAGS "%s%s", *users ? " " : "", users);

	asked_for_maps = !setenv("NODE_OPTIONS", options, true);
}

bool node_runs_in(const struct process *process)
{
	if (!process->executable)
		return false;
	const char *name = text_base_name(process->executable->path);

	return !strcmp(name, "nodejs") || !strcmp(name, "electron") ||
	       (text_starts_with(name, "node") && !name[4 + strspn(name + 4, "-.0123456789")]);
}

/* The words of one of the process's files, with a space before each. Empty if it is gone. */
static char *read_words(uint32_t pid, const char *name)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/%s", pid, name);
	struct buffer words = { 0 };

	buffer_add_byte(&words, ' ');
	file_read(path, LONGEST_PROC_FILE, &words, NULL);
	for (size_t i = 0; i < words.size; i++)
		words.bytes[i] = words.bytes[i] ?: ' ';
	return buffer_take_text(&words);
}

/* Starts a shell that removes the map if this process is killed. Returns its pid, or 0. */
static pid_t start_guard(struct node_runtime *runtime, char *map)
{
	char *const arguments[] = { "sh", "-c", "read -r _ || rm -f -- \"$0\"", map, NULL };
	char *const environment[] = { "PATH=/usr/bin:/bin", NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t pid;

	if (!runtime->has_lifeline && pipe2(runtime->lifeline, O_CLOEXEC))
		return 0;
	runtime->has_lifeline = true;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, runtime->lifeline[0], STDIN_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	if (posix_spawn(&pid, "/bin/sh", &actions, &attributes, arguments, environment))
		pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return pid;
}

/* Whether a log has only the lines about memory that V8 writes when nothing else is asked for. */
static bool is_idle_log(int directory, const char *name)
{
	static const char *const idle[] = { "v8-version,", "v8-platform,", "new,", "delete,",
					    "heap-" };
	AUTO_CLOSE int fd = file_open_regular(directory, name, NULL);
	AUTO_FREE char *text = xcalloc(LOG_BYTES_CHECKED + 1, 1);

	if (fd < 0 || read(fd, text, LOG_BYTES_CHECKED) < 0)
		return false;
	for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
		size_t kind = 0;

		while (kind < COUNT_OF(idle) && !text_starts_with(line, idle[kind]))
			kind++;
		if (kind == COUNT_OF(idle))
			return false;
	}
	return true;
}

static void remove_logs_in(int directory, uint32_t pid)
{
	const int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
	char ending[32];

	if (!listing)
		return;
	snprintf(ending, sizeof ending, "-%" PRIu32 "-v8.log", pid);
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (text_starts_with(entry->d_name, "isolate-") &&
		    text_ends_with(entry->d_name, ending) && is_idle_log(fd, entry->d_name))
			unlinkat(fd, entry->d_name, 0);
	closedir(listing);
}

/*
 * With the flag, each of Node's threads also starts a log in the working directory, and no flag
 * that NODE_OPTIONS may hold prevents that. Logs are removed at once, so that the program does not
 * meet them; V8 goes on writing to the nameless file.
 */
static void remove_logs(struct program *program)
{
	program->may_have_logs = false;
	if (!program->owns_logs)
		return;
	for (size_t i = 0; i < COUNT_OF(program->directories); i++)
		if (program->directories[i])
			remove_logs_in(program->directories[i]->fd, program->pid);
	remove_logs_in(AT_FDCWD, program->pid);
}

static struct shared_file *open_working_directory(uint32_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/cwd", pid);
	const int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 ? shared_file_new(fd) : NULL;
}

/* A script may start Node with flags of its own, and then the files are the user's. */
static void adopt_files(struct node_runtime *runtime, struct program *program,
			const struct process *process)
{
	AUTO_FREE char *arguments = read_words(process->pid, "cmdline");
	AUTO_FREE char *environment = read_words(process->pid, "environ");
	struct procfs_status status;

	if (strchr(environment, '=') && !strstr(environment, NODE_MAP_FLAGS))
		return;
	/* In another PID namespace, its files have a number that means something else here. */
	if (procfs_status(process->pid, &status) && status.inner_pid != process->pid)
		return;
	program->owns_logs = !strstr(arguments, " --prof ") && !strstr(arguments, " --log-");
	program->directories[0] = open_working_directory(process->pid);
	program->directories[1] = open_working_directory(process->parent_pid);
	if (!strstr(arguments, " --perf-basic-prof")) {
		program->map = xasprintf("/tmp/perf-%" PRIu32 ".map", process->pid);
		program->guard = start_guard(runtime, program->map);
	}
	remove_logs(program);
}

static void note_generating(struct runtime *runtime, void **state, const struct process *process)
{
	struct program *program = *state;

	if (!program && asked_for_maps && node_runs_in(process)) {
		program = *state = xcalloc(1, sizeof *program);
		program->pid = process->pid;
		adopt_files((struct node_runtime *)runtime, program, process);
	}
	/* A new worker thread shows itself in this way. */
	if (program)
		program->may_have_logs = true;
}

/* There are no names to add, but the end of each slice is a good time to look for logs. */
static void add_late_names(void *state, const struct process *process, int64_t time,
			   place_list *places)
{
	struct program *program = state;

	(void)process;
	(void)time;
	(void)places;
	if (program->may_have_logs)
		remove_logs(program);
}

static void end_program(void *state)
{
	struct program *program = state;

	remove_logs(program);
	if (program->map)
		unlink(program->map);
	if (program->guard && !kill(program->guard, SIGKILL))
		TEMP_FAILURE_RETRY(waitpid(program->guard, NULL, 0));
	for (size_t i = 0; i < COUNT_OF(program->directories); i++)
		shared_file_release(program->directories[i]);
	free(program->map);
	free(program);
}

static void finish(struct runtime *base)
{
	struct node_runtime *runtime = (struct node_runtime *)base;

	for (size_t i = 0; runtime->has_lifeline && i < COUNT_OF(runtime->lifeline); i++)
		close(runtime->lifeline[i]);
}

const struct runtime_type node_runtime = {
	.size = sizeof(struct node_runtime),
	.note_generating = note_generating,
	.add_late_names = add_late_names,
	.end_program = end_program,
	.finish = finish,
};
