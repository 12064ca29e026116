#include "daemon/sources/perf/exec_watch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/process/descent.h"
#include "daemon/sources/perf/drain.h"
#include "events/open.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/sort.h"
#include "lib/base/thread.h"

/* The kernel announces an exec a moment before the new arguments can be read. */
#define FIRST_TRY (MILLISECOND / 3)
/* Every fork and exit wakes the thread too. While nothing comes of that, it rests in between. */
#define REST (10 * MILLISECOND)
#define LONGEST_EXEC (200 * MILLISECOND)
/* The kernel stamps an exec once for each ring that it goes to. */
#define STAMP_SPREAD (20 * MILLISECOND)

enum {
	RING_SIZE = 16 << 10,
	MOST_FINDINGS = 8192,
	IDLE_WAKINGS = 64, /* in quick succession, before it rests */
	/*
	 * Events that follow a command spare us all others' forks, but each of its own copies them.
	 */
	MOST_CPUS_TO_FOLLOW = 16,
	MOST_WATCHED_PROCESSES = 64, /* of those that run at the start, if events follow tasks */
};

struct exec {
	uint32_t key; /* the pid */
	int64_t time;
	char comm[COMM_SIZE];
	int64_t noted; /* when its record was read */
	bool with_line;
	struct command *command; /* NULL until its arguments have been read */
};

struct watched_cpu {
	int fd;
	struct ring ring;
};

struct exec_watch {
	struct record_decoder decoder;
	VECTOR(struct watched_cpu) cpus;
	VECTOR(int) task_events;
	int epoll_fd, stop_fd;
	pthread_t thread;

	struct table family; /* the pids of the targets or the launched command, and descendants */
	bool only_family, family_lines, all_lines;
	struct table pending; /* the latest exec of each process, until it has been read */

	pthread_mutex_t lock;         /* guards the rest */
	VECTOR(struct exec) findings; /* roughly in time order */
	size_t passed;                /* how many of them the collector has left behind */
};

static void drop_pending(struct exec_watch *watch, uint32_t pid)
{
	const struct exec *exec = table_find(&watch->pending, &pid);

	if (exec)
		command_release(exec->command);
	table_remove(&watch->pending, &pid);
}

static void note_exec(struct exec_watch *watch, const struct record *record)
{
	const bool in_family = table_find(&watch->family, &record->pid);
	struct exec exec = { .key = record->pid,
			     .time = record->time,
			     .noted = clock_monotonic(),
			     .with_line = watch->all_lines || (in_family && watch->family_lines) };

	drop_pending(watch, record->pid);
	snprintf(exec.comm, sizeof exec.comm, "%s", record->comm.name);
	if ((in_family || !watch->only_family) &&
	    (exec.with_line || command_needs_arguments(exec.comm)))
		*(struct exec *)table_upsert(&watch->pending, &exec.key, NULL) = exec;
}

static void note_record(struct exec_watch *watch, const struct record *record)
{
	if (record->type == RECORD_COMM) {
		note_exec(watch, record);
	} else if (record->type == RECORD_FORK) {
		drop_pending(watch, record->pid);
		if (table_find(&watch->family, &record->fork.parent_pid))
			table_intern(&watch->family, &record->pid, NULL);
		else
			table_remove(&watch->family, &record->pid);
	} else {
		const struct exec *exec = table_find(&watch->pending, &record->pid);

		table_remove(&watch->family, &record->pid);
		if (exec && !exec->command)
			drop_pending(watch, record->pid);
	}
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct record *)a)->time, ((const struct record *)b)->time);
}

static void read_rings(struct exec_watch *watch)
{
	AUTO(buffer_free) struct buffer bytes = { 0 };
	AUTO_VECTOR VECTOR(struct record) records = { 0 };
	struct record record;

	VECTOR_EACH(cpu, &watch->cpus)
		ring_take(&cpu->ring, &bytes);
	for (struct cursor rest = cursor_over(bytes.bytes, bytes.size); rest.left;) {
		if (!record_decode(&watch->decoder, record_next(&rest), &record, NULL) ||
		    record.pid != record.tid)
			continue;
		const bool is_exec = record.type == RECORD_COMM && record.comm.exec;

		if (is_exec || record.type == RECORD_FORK || record.type == RECORD_EXIT)
			VECTOR_PUSH(&records, record);
	}
	VECTOR_SORT(&records, compare_times);
	VECTOR_EACH(each, &records)
		note_record(watch, each);
}

static void read_arguments(struct exec *exec)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/cmdline", exec->key);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(buffer_free) struct buffer arguments = { 0 };

	command_read_arguments(fd, &arguments);
	if (arguments.size)
		exec->command = command_from_exec(
			exec->comm, cursor_over(arguments.bytes, arguments.size), exec->with_line);
}

static void publish(struct exec_watch *watch, struct exec *exec)
{
	HOLD(&watch->lock);

	if (watch->passed > watch->findings.count / 2) {
		VECTOR_SPLICE(&watch->findings, 0, watch->passed, 0);
		watch->passed = 0;
	}
	/* The oldest may be of processes that the collector never asks about. */
	if (watch->findings.count - watch->passed >= MOST_FINDINGS)
		command_release(watch->findings.items[watch->passed++].command);
	VECTOR_PUSH(&watch->findings, *exec);
	exec->command = NULL;
}

/*
 * The arguments might be those of a later exec, or of a later holder of the pid. But then its
 * record came before them, so reading the rings once more drops the entry. Returns how long to wait
 * before the next look, which grows with the age of the newest exec.
 */
static int64_t look_at_pending(struct exec_watch *watch)
{
	int64_t pause = LONGEST_EXEC;

	TABLE_EACH(struct exec, exec, &watch->pending)
		if (clock_monotonic() - exec->time >= FIRST_TRY / 2)
			read_arguments(exec);
	read_rings(watch);
	for (uint32_t i = watch->pending.count; i--;) {
		struct exec *exec = table_at(&watch->pending, i);
		const int64_t age = clock_monotonic() - exec->noted;
		const bool finished = exec->command || age > LONGEST_EXEC;

		if (exec->command)
			publish(watch, exec);
		if (finished)
			drop_pending(watch, exec->key);
		else
			pause = MIN(pause, MAX(age / 2, FIRST_TRY));
	}
	return watch->pending.count ? MIN(pause, 2 * MILLISECOND) : 0;
}

/* False once the watch is to stop. */
static bool await_records(const struct exec_watch *watch)
{
	struct epoll_event ready[16];
	const int count =
		epoll_wait(watch->epoll_fd, ready, COUNT_OF(ready), watch->pending.count ? 0 : -1);

	for (int i = 0; i < count; i++)
		if (ready[i].data.fd == watch->stop_fd)
			return false;
	return true;
}

static void *keep_watching(void *argument)
{
	struct exec_watch *watch = argument;
	int64_t rested_until = 0; /* when the idle wakings so far will have been made up for */

	setpriority(PRIO_PROCESS, (id_t)gettid(), URGENT_NICENESS);
	while (await_records(watch)) {
		const int64_t now = clock_monotonic();
		int64_t pause = 0;

		read_rings(watch);
		rested_until = watch->pending.count ? now : MAX(rested_until, now) + REST;
		if (watch->pending.count)
			pause = look_at_pending(watch);
		else if (rested_until - now > IDLE_WAKINGS * REST)
			pause = REST;
		const struct timespec length = clock_to_timespec(pause);

		if (pause)
			nanosleep(&length, NULL);
	}
	return NULL;
}

static struct perf_event_attr watch_attr(bool reports, bool inherited)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(struct perf_event_attr),
					 .config = PERF_COUNT_SW_DUMMY,
					 .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					 .inherit = inherited,
					 .exclude_kernel = 1,
					 .exclude_hv = 1,
					 .comm = reports,
					 .comm_exec = reports,
					 .task = reports,
					 .watermark = 1,
					 .wakeup_watermark = 1,
					 .sample_id_all = 1,
					 .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC };
}

static bool watch_fd(const struct exec_watch *watch, int fd)
{
	return !epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){ .events = EPOLLIN, .data.fd = fd });
}

/* As in the sampler, a ring for events that follow tasks belongs to an idle event of our own. */
static bool watch_cpu(struct exec_watch *watch, const struct sampler *sampler, int32_t number,
		      const number_list *family)
{
	const bool per_task =
		sampler->plan.per_task || (sampler->plan.options->scope == SCOPE_COMMAND &&
					   sampler->cpus.count <= MOST_CPUS_TO_FOLLOW);
	const struct perf_event_attr owner = watch_attr(!per_task, false),
				     follower = watch_attr(true, true);
	struct watched_cpu cpu = { .fd = event_open(
					   &owner, per_task ? getpid() : sampler->cgroup_fd, number,
					   sampler->cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0) };
	const bool opened = cpu.fd >= 0 &&
			    ring_map(&cpu.ring, cpu.fd, (size_t)MAX(RING_SIZE, getpagesize())) &&
			    watch_fd(watch, cpu.fd);

	VECTOR_PUSH(&watch->cpus, cpu);
	for (size_t i = 0; opened && per_task && i < MIN(family->count, MOST_WATCHED_PROCESSES);
	     i++) {
		AUTO_CLOSE int fd = event_open(&follower, (int32_t)family->items[i], number, 0);

		if (fd >= 0 && !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu.fd))
			VECTOR_PUSH(&watch->task_events, file_take(&fd));
	}
	return opened;
}

static void close_events(struct exec_watch *watch)
{
	VECTOR_EACH(fd, &watch->task_events)
		file_close(fd);
	VECTOR_EACH(cpu, &watch->cpus)
		file_close(&cpu->fd);
}

static void watch_free(struct exec_watch *watch)
{
	close_events(watch);
	VECTOR_EACH(cpu, &watch->cpus)
		ring_unmap(&cpu->ring);
	TABLE_EACH(struct exec, exec, &watch->pending)
		command_release(exec->command);
	for (size_t i = watch->passed; i < watch->findings.count; i++)
		command_release(watch->findings.items[i].command);
	VECTOR_FREE(&watch->task_events);
	VECTOR_FREE(&watch->cpus);
	VECTOR_FREE(&watch->findings);
	table_free(&watch->pending);
	table_free(&watch->family);
	record_decoder_free(&watch->decoder);
	file_close(&watch->epoll_fd);
	file_close(&watch->stop_fd);
	free(watch);
}

struct exec_watch *exec_watch_start(const struct sampler *sampler)
{
	const struct live_options *options = sampler->plan.options;
	const struct perf_event_attr attr = watch_attr(true, false);
	struct exec_watch *watch = xcalloc(1, sizeof *watch);
	AUTO_VECTOR number_list family = { 0 };

	*watch = (struct exec_watch){ .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
				      .stop_fd = eventfd(0, EFD_CLOEXEC),
				      .family = TABLE_SET_OF(uint32_t),
				      .only_family = live_has_targets(options),
				      .family_lines = options->launched,
				      .all_lines = options->setup->command_lines,
				      .pending = TABLE_OF(struct exec),
				      .lock = PTHREAD_MUTEX_INITIALIZER };
	record_decoder_init(&watch->decoder);
	record_decoder_add_layout(&watch->decoder, &attr, 0);
	if (options->scope == SCOPE_PROCESSES)
		descent_list_family(&options->pids, &family);
	else if (options->launched)
		VECTOR_PUSH(&family, options->launched);
	VECTOR_EACH(pid, &family)
		table_intern(&watch->family, pid, NULL);
	bool started = watch_fd(watch, watch->stop_fd);

	VECTOR_EACH(cpu, &sampler->cpus)
		started = started && watch_cpu(watch, sampler, (int32_t)cpu->cpu, &family);
	if (started && thread_start(&watch->thread, keep_watching, watch, NULL))
		return watch;
	watch_free(watch);
	return NULL;
}

void exec_watch_stop(struct exec_watch *watch)
{
	if (!watch)
		return;
	const struct timespec deadline = clock_to_timespec(clock_wall() + 2 * SECOND);

	eventfd_write(watch->stop_fd, 1);
	/* A process can block whoever reads its memory. Then the thread is left behind. */
	if (pthread_timedjoin_np(watch->thread, NULL, &deadline))
		pthread_detach(watch->thread);
	else
		watch_free(watch);
}

struct command *exec_watch_take(struct exec_watch *watch, const struct record *exec)
{
	struct exec *nearest = NULL;

	if (!watch)
		return NULL;
	HOLD(&watch->lock);
	struct exec *findings = watch->findings.items;

	while (watch->passed < watch->findings.count &&
	       findings[watch->passed].time < exec->time - STAMP_SPREAD)
		command_release(findings[watch->passed++].command);
	for (size_t i = watch->passed; i < watch->findings.count; i++) {
		const int64_t distance = llabs(findings[i].time - exec->time);

		if (findings[i].time > exec->time + LONGEST_EXEC)
			break;
		if (findings[i].key == exec->pid && distance < STAMP_SPREAD &&
		    comm_matches(findings[i].comm, exec->comm.name) &&
		    (!nearest || distance < llabs(nearest->time - exec->time)))
			nearest = &findings[i];
	}
	return nearest ? TAKE(nearest->command) : NULL;
}
