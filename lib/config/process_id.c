#include "lib/config/process_id.h"

#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

enum {
	/* Fields of /proc/PID/stat, counted from the state. */
	FIELD_STATE = 0,
	FIELD_FLAGS = 6,
	FIELD_THREADS = 17,
	FIELD_START_TIME = 19,
	FIELD_PENDING_SIGNALS = 28,

	FLAG_SIGNALED = 0x400,
	LARGEST_STAT = 4096,
	EXIT_PATIENCE_MS = 30000,
};

struct process_stat {
	char state;
	uint64_t flags, threads, start_time, pending_signals;
};

/* The entry of the first thread has the same fields, and does not add up all the others. */
static bool read_stat(uint32_t pid, struct process_stat *stat)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/task/%u/stat", pid, pid);
	AUTO(buffer_free) struct buffer contents = { 0 };
	AUTO(text_list_free) text_list fields = { 0 };

	if (!file_read(path, LARGEST_STAT, &contents, NULL))
		return false;
	/* The fields follow the command's name, which may itself contain spaces and brackets. */
	const char *name_end = strrchr(buffer_text(&contents), ')');

	if (name_end)
		text_split(&fields, name_end + 1, ' ');
	if (fields.count <= FIELD_PENDING_SIGNALS)
		return false;
	*stat = (struct process_stat){
		.state = *fields.items[FIELD_STATE],
		.flags = strtoull(fields.items[FIELD_FLAGS], NULL, 10),
		.threads = strtoull(fields.items[FIELD_THREADS], NULL, 10),
		.start_time = strtoull(fields.items[FIELD_START_TIME], NULL, 10),
		.pending_signals = strtoull(fields.items[FIELD_PENDING_SIGNALS], NULL, 10),
	};
	return true;
}

/* The random first 32 bits of the boot ID, placed above any likely start time. */
static uint64_t boot_mark(void)
{
	static _Atomic uint64_t mark;

	if (!mark) {
		AUTO_FREE char *boot_id = file_read_line("/proc/sys/kernel/random/boot_id");

		mark = boot_id ? (uint64_t)strtoull(boot_id, NULL, 16) << 32 : 0;
	}
	return mark;
}

bool process_id_of(uint32_t pid, struct process_id *id)
{
	struct process_stat stat;

	/* A leader that has exited stays a zombie while its other threads run. */
	if (!read_stat(pid, &stat) || (strchr("ZX", stat.state) && stat.threads <= 1))
		return false;
	*id = (struct process_id){ pid, boot_mark() + stat.start_time };
	return true;
}

bool process_id_alive(struct process_id id)
{
	struct process_id now;

	return process_id_of(id.pid, &now) && now.birth == id.birth;
}

bool process_is_stopped(pid_t pid)
{
	struct process_stat stat;

	return read_stat((uint32_t)pid, &stat) && strchr("Tt", stat.state);
}

int process_watch(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

void process_outwait(pid_t pid)
{
	AUTO_CLOSE int watch = process_watch(pid);
	struct process_stat stat;

	if (watch >= 0 && read_stat((uint32_t)pid, &stat) &&
	    (stat.flags & FLAG_SIGNALED || stat.pending_signals & 1U << (SIGKILL - 1)))
		poll(&(struct pollfd){ .fd = watch, .events = POLLIN }, 1, EXIT_PATIENCE_MS);
}
