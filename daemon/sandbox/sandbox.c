#include "daemon/sandbox/sandbox.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/table.h"
#include "lib/base/text.h"

/*
 * If parsing a file times out, other files of the same user are skipped for this long, so that one
 * user cannot keep the parser busy.
 */
#define OWNER_BAN (60 * SECOND)
enum {
	MOST_BANS = 4096
};

struct ban {
	struct ban_key {
		uint64_t device, inode; /* or UINT64_MAX and an owner */
	} key;
	int64_t until;
	int64_t modified; /* the ban is on this version of the file */
};

struct sandbox {
	int socket;
	pid_t pid;
	VECTOR(pid_t) dying;
	int64_t timeout;
	struct warnings *warnings;
	struct message question, reply;
	struct table bans;
};

struct sandbox *sandbox_new(int64_t timeout, struct warnings *warnings)
{
	struct sandbox *sandbox = xcalloc(1, sizeof *sandbox);

	sandbox->socket = -1;
	sandbox->timeout = timeout;
	sandbox->warnings = warnings;
	sandbox->bans = TABLE_OF(struct ban);
	return sandbox;
}

/* A process that is stuck in a file system dies late, so it is reaped when convenient. */
static void abandon(struct sandbox *sandbox)
{
	file_close(&sandbox->socket);
	kill(sandbox->pid, SIGKILL);
	VECTOR_PUSH(&sandbox->dying, sandbox->pid);
}

static void reap(struct sandbox *sandbox)
{
	for (size_t i = sandbox->dying.count; i--;)
		if (waitpid(sandbox->dying.items[i], NULL, WNOHANG))
			sandbox->dying.items[i] = sandbox->dying.items[--sandbox->dying.count];
}

void sandbox_free(struct sandbox *sandbox)
{
	if (!sandbox)
		return;
	if (sandbox->socket >= 0) {
		file_close(&sandbox->socket);
		if (!kill(sandbox->pid, SIGKILL))
			TEMP_FAILURE_RETRY(waitpid(sandbox->pid, NULL, 0));
	}
	reap(sandbox);
	VECTOR_FREE(&sandbox->dying);
	buffer_free(&sandbox->question.payload);
	buffer_free(&sandbox->reply.payload);
	table_free(&sandbox->bans);
	free(sandbox);
}

static int spawn(int socket, pid_t *pid)
{
	static const char *const passed[] = { "PCPROF_", "LD_LIBRARY_PATH=", "ASAN_", "UBSAN_" };
	char *const arguments[] = { SANDBOX_NAME, NULL };
	AUTO_VECTOR text_list environment = { 0 };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	for (char **variable = environ; *variable; variable++)
		for (size_t i = 0; i < COUNT_OF(passed); i++)
			if (text_starts_with(*variable, passed[i]))
				VECTOR_PUSH(&environment, *variable);
	VECTOR_PUSH(&environment, NULL);
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	/* Its own session keeps it from the terminal, and from Ctrl-C before names are stored. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, socket, SANDBOX_SOCKET);
	const int code = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, arguments,
				     environment.items);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

/*
 * On a busy machine, each side of a question would wait milliseconds for a CPU, and a JVM's start
 * takes a thousand questions. From Linux 6.12, a thread that asks for short time slices runs sooner
 * after it wakes, with the same share of the CPU. `thread` is 0 for the caller.
 */
static void ask_for_short_slices(pid_t thread)
{
	struct { /* the kernel's sched_attr, which older C libraries do not declare */
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes = { 0 };

	if (syscall(SYS_sched_getattr, thread, &attributes, sizeof attributes, 0) ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.runtime = MILLISECOND / 10;
	syscall(SYS_sched_setattr, thread, &attributes, 0);
}

/* The sandbox says first whether it could give up its privileges. */
static bool start(struct sandbox *sandbox, struct error *err)
{
	int ends[2];

	reap(sandbox);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "socketpair");
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];

	errno = spawn(theirs, &sandbox->pid);
	if (errno)
		return fail_errno(err, "/proc/self/exe");
	ask_for_short_slices(sandbox->pid);
	file_close(&theirs);
	sandbox->socket = file_take(&ours);
	const bool spoke = channel_receive(sandbox->socket, &sandbox->reply, false,
					   clock_monotonic() + 10 * sandbox->timeout);

	if (spoke && sandbox->reply.type == MESSAGE_ANSWER)
		return true;
	abandon(sandbox);
	return fail(err, "%s", spoke ? buffer_text(&sandbox->reply.payload) : "it ended at once");
}

void sandbox_prepare(struct sandbox *sandbox)
{
	struct error reported_at_first_question;

	if (sandbox->socket < 0)
		start(sandbox, &reported_at_first_question);
}

static struct ban_key file_key(const struct stat *status)
{
	return (struct ban_key){ status->st_dev, status->st_ino };
}

static struct ban_key owner_key(const struct stat *status)
{
	return (struct ban_key){ UINT64_MAX, status->st_uid };
}

static bool is_banned(const struct sandbox *sandbox, int fd)
{
	struct stat status;

	if (!sandbox->bans.count || fstat(fd, &status))
		return false;
	const struct ban_key file = file_key(&status), owner = owner_key(&status);
	const struct ban *by_file = table_find(&sandbox->bans, &file);
	const struct ban *by_owner = table_find(&sandbox->bans, &owner);

	return (by_file && by_file->modified == clock_from_timespec(status.st_mtim)) ||
	       (by_owner && clock_monotonic() < by_owner->until);
}

static void ban(struct sandbox *sandbox, int fd, bool stalled)
{
	struct stat status;

	if (fstat(fd, &status))
		return;
	if (sandbox->bans.count >= MOST_BANS)
		table_clear(&sandbox->bans);
	const struct ban_key file = file_key(&status), owner = owner_key(&status);
	struct ban *entry = table_upsert(&sandbox->bans, &file, NULL);

	entry->modified = clock_from_timespec(status.st_mtim);
	if (stalled && status.st_uid && status.st_uid != geteuid()) {
		entry = table_upsert(&sandbox->bans, &owner, NULL);
		entry->until = clock_monotonic() + OWNER_BAN;
	}
}

bool sandbox_may_see(int fd)
{
	Elf32_Ehdr header; /* its start is the same in both classes */

	return pread(fd, &header, sizeof header, 0) == sizeof header &&
	       !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_type != ET_CORE;
}

/*
 * Opens a debug file that the sandbox cannot reach, as in a private directory. It must have the
 * same owner as the binary, who could have read it anyway.
 */
static int open_on_behalf(const char *path, int binary)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, NULL);
	struct stat wanted, asked_about;

	if (fd < 0 || fstat(fd, &wanted) || fstat(binary, &asked_about) ||
	    wanted.st_uid != asked_about.st_uid || !sandbox_may_see(fd))
		return -1;
	return file_take(&fd);
}

static bool converse(struct sandbox *sandbox, int64_t deadline)
{
	if (!channel_send(sandbox->socket, &sandbox->question, deadline))
		return false;
	while (channel_receive(sandbox->socket, &sandbox->reply, false, deadline)) {
		if (sandbox->reply.type != MESSAGE_OPEN)
			return true;
		AUTO_CLOSE int fd =
			open_on_behalf(buffer_text(&sandbox->reply.payload), sandbox->question.fd);
		const struct message file = { .type = MESSAGE_ANSWER, .fd = fd };

		if (clock_monotonic() > deadline || !channel_send(sandbox->socket, &file, deadline))
			break;
	}
	return false;
}

struct buffer *sandbox_question(struct sandbox *sandbox)
{
	sandbox->question.payload.size = 0;
	return &sandbox->question.payload;
}

bool sandbox_ask(struct sandbox *sandbox, const struct question *question, int fd, const char *path,
		 struct cursor *answer)
{
	static _Thread_local bool has_short_slices;
	struct error err = { 0 };
	bool stalled = false;

	if (!has_short_slices)
		ask_for_short_slices(0);
	has_short_slices = true;
	if (is_banned(sandbox, fd))
		return false;
	sandbox->question.type = question->message_type;
	sandbox->question.fd = fd;
	/*
	 * If the sandbox dies, the question is asked once more, since something else may have
	 * killed it.
	 */
	for (uint32_t attempt = 0; attempt < 2 && !stalled; attempt++) {
		if (sandbox->socket < 0 && !start(sandbox, &err)) {
			warnings_add(
				sandbox->warnings,
				"some code has no names: the process that reads binaries did not "
				"start: %s",
				err.message);
			return false;
		}
		const int64_t deadline = clock_monotonic() + sandbox->timeout;

		if (converse(sandbox, deadline)) {
			*answer = cursor_over(sandbox->reply.payload.bytes,
					      sandbox->reply.payload.size);
			return sandbox->reply.type == MESSAGE_ANSWER;
		}
		stalled = clock_monotonic() >= deadline;
		abandon(sandbox);
	}
	ban(sandbox, fd, stalled);
	warnings_add(sandbox->warnings, "reading %s %s; its samples are kept without names", path,
		     stalled ? "took too long" : "crashed the reader");
	return false;
}
