#include "daemon/sources/waits/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/config/sampling.h"

/* False with errno set. */
static bool read_entry(uint32_t pid, uint32_t tid, const char *name, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", pid, tid, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

	text[MAX(length, 0)] = '\0';
	return length >= 0;
}

uint64_t snapshot_activity(uint32_t pid, uint32_t tid)
{
	char text[80];

	/* The first figure is its CPU time in nanoseconds. */
	return read_entry(pid, tid, "schedstat", text, sizeof text) ? strtoull(text, NULL, 10) : 0;
}

size_t snapshot_read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is in another process. */
	const struct iovec to = { bytes, size }, from = { (void *)address, size };
	const ssize_t length = process_vm_readv((pid_t)tid, &to, 1, &from, 1, 0);

	return length > 0 ? (size_t)length : 0;
}

static bool is_zombie(const struct snapshot *snapshot)
{
	char text[128];

	read_entry(snapshot->pid, snapshot->tid, "stat", text, sizeof text);
	const char *name_end = strrchr(text, ')');

	return !name_end || !strncmp(name_end, ") Z", 3) || !strncmp(name_end, ") X", 3);
}

/* The line is "running", or the call's number, its six arguments if it is a call, sp and pc. */
static enum snapshot_result read_call(struct snapshot *snapshot)
{
	char text[256], *at;
	uint64_t words[8];
	size_t count = 0;

	if (!read_entry(snapshot->pid, snapshot->tid, "syscall", text, sizeof text))
		return is_zombie(snapshot) ? SNAPSHOT_GONE : SNAPSHOT_DENIED;
	snapshot->call = strtoll(text, &at, 10);
	while (count < COUNT_OF(words) && *at == ' ')
		words[count++] = strtoull(at, &at, 16);
	if (count < 2)
		return SNAPSHOT_RUNNABLE;
	if (count == COUNT_OF(words))
		memcpy(snapshot->arguments, words, sizeof snapshot->arguments);
	snapshot->stack_pointer = words[count - 2];
	snapshot->program_counter = words[count - 1];
	if (snapshot->program_counter)
		return SNAPSHOT_TAKEN;
	snapshot->call = NO_SYSTEM_CALL;
	return is_zombie(snapshot) ? SNAPSHOT_GONE : SNAPSHOT_TAKEN;
}

void snapshot_take(struct snapshot *snapshot, uint32_t stack_size, bool with_kernel)
{
	char bytes[LARGEST_STACK_COPY];

	snapshot->began = clock_monotonic();
	snapshot->result = read_call(snapshot);
	if (snapshot->result == SNAPSHOT_TAKEN && snapshot->program_counter)
		buffer_add(&snapshot->stack, bytes,
			   snapshot_read_memory(snapshot->tid, snapshot->stack_pointer, bytes,
						MIN(stack_size, sizeof bytes)));
	if (snapshot->result == SNAPSHOT_TAKEN && with_kernel &&
	    read_entry(snapshot->pid, snapshot->tid, "stack", bytes, 4096))
		buffer_add_text(&snapshot->kernel_stack, bytes);
	snapshot->ended = clock_monotonic();
}

void snapshot_free(struct snapshot *snapshot)
{
	buffer_free(&snapshot->stack);
	buffer_free(&snapshot->kernel_stack);
}
