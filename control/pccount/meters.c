/*
 * Opens and reads the counters of pccount: one for each event on each thread or CPU that is
 * counted.
 */
#include "control/pccount/meters.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "events/cpu.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/base/tasks.h"

enum {
	MOST_ATTEMPTS = 5
};

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool holds(const number_list *sorted, uint32_t id)
{
	return sorted->count && bsearch(&id, sorted->items, sorted->count, sizeof id, compare_ids);
}

/* The target's threads or CPUs, ascending and each once. */
static number_list list_owners(const struct count_target *target)
{
	number_list owners = { 0 };
	size_t kept = 0;

	VECTOR_EACH(id, &target->ids) {
		if (target->scope == COUNT_PROCESSES)
			tasks_list_threads(*id, &owners);
		else
			VECTOR_PUSH(&owners, *id);
	}
	VECTOR_SORT(&owners, compare_ids);
	VECTOR_EACH(owner, &owners)
		if (!kept || owners.items[kept - 1] != *owner)
			owners.items[kept++] = *owner;
	owners.count = kept;
	return owners;
}

static bool thread_lives(uint32_t tid)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/stat", tid);
	AUTO(buffer_free) struct buffer stat = { 0 };
	const char *after_name =
		file_read(path, 4096, &stat, NULL) ? strrchr(buffer_text(&stat), ')') : NULL;

	return after_name && !text_starts_with(after_name, ") Z");
}

bool count_target_lives(const struct count_target *target)
{
	if (target->scope == COUNT_CPUS)
		return true;
	AUTO_VECTOR number_list threads = list_owners(target);

	VECTOR_EACH(tid, &threads)
		if (thread_lives(*tid))
			return true;
	return false;
}

static bool follows_children(const struct count_target *target)
{
	return target->scope == COUNT_COMMAND ||
	       (target->scope == COUNT_PROCESSES && !target->separate);
}

static bool open_counter(const struct meters *meters, struct meter *meter, int32_t pid, int32_t cpu,
			 struct error *err)
{
	const struct event *event = &meters->events->items[meter->event];
	const struct perf_event_attr *encoding = event_attr_for_cpu(event, (uint32_t)cpu);

	if (!encoding)
		return true;
	struct perf_event_attr attr = *encoding;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = 1;
	attr.inherit = follows_children(meters->target);
	attr.enable_on_exec = meters->target->scope == COUNT_COMMAND;
	const int fd = event_open(&attr, pid, cpu, 0);

	if (fd >= 0)
		VECTOR_PUSH(&meter->fds, fd);
	/* A thread may exit between being listed and being opened. */
	return fd >= 0 || (errno == ESRCH && meters->target->scope == COUNT_PROCESSES) ||
	       event_explain_refusal(errno, event->about.name, pid, err);
}

static bool open_meter(struct meters *meters, uint32_t event, int32_t owner,
		       const number_list *online, struct error *err)
{
	VECTOR_PUSH(&meters->all, (struct meter){ .event = event, .owner = owner });
	struct meter *meter = &meters->all.items[meters->all.count - 1];

	if (meters->target->scope == COUNT_CPUS)
		return open_counter(meters, meter, -1, owner, err);
	if (!meters->events->items[event].encodings.items[0].cpus.count)
		return open_counter(meters, meter, owner, -1, err);
	VECTOR_EACH(cpu, online)
		if (!open_counter(meters, meter, owner, (int32_t)*cpu, err))
			return false;
	return true;
}

static void close_counters(struct meters *meters)
{
	VECTOR_EACH(meter, &meters->all) {
		VECTOR_EACH(fd, &meter->fds)
			file_close(fd);
		VECTOR_FREE(&meter->fds);
	}
	VECTOR_FREE(&meters->all);
}

static bool check_ids(const struct count_target *target, const number_list *online,
		      struct error *err)
{
	VECTOR_EACH(id, &target->ids) {
		const struct count_target one = { target->scope,
						  { .items = id, .count = 1 },
						  false };

		if (target->scope == COUNT_CPUS && !holds(online, *id))
			return fail(err, "CPU %" PRIu32 " is not online", *id);
		if (!count_target_lives(&one))
			return fail(err, "there is no %s %" PRIu32,
				    target->scope == COUNT_THREADS ? "thread" : "process", *id);
	}
	return true;
}

static bool has_newcomers(const struct count_target *target, const number_list *known)
{
	AUTO_VECTOR number_list present = list_owners(target);

	VECTOR_EACH(owner, &present)
		if (!holds(known, *owner))
			return true;
	return false;
}

/* The name, and the other fields where two events share it. */
static char *label_event(const event_list *events, const struct event *event)
{
	const struct run_event *about = &event->about;

	VECTOR_EACH(other, events)
		if (other != event && !strcmp(other->about.name, about->name))
			return xasprintf("%s:0x%" PRIx64 ":%d:%d", about->name, about->unit_mask,
					 about->kernel, about->user);
	return xstrdup(about->name);
}

bool meters_open(struct meters *meters, const event_list *events, const struct count_target *target,
		 struct error *err)
{
	AUTO_VECTOR number_list online = { 0 };

	*meters = (struct meters){ .events = events, .target = target };
	VECTOR_EACH(event, events)
		VECTOR_PUSH(&meters->labels, label_event(events, event));
	if (!cpu_online(&online, err) || !check_ids(target, &online, err))
		return false;
	/*
	 * A thread born meanwhile may or may not have inherited its parent's counters, so giving it
	 * its own could count it twice. Starting over is the only sure way.
	 */
	for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
		AUTO_VECTOR number_list owners = list_owners(target);

		close_counters(meters);
		VECTOR_EACH(owner, &owners)
			for (uint32_t event = 0; event < events->count; event++)
				if (!open_meter(meters, event, (int32_t)*owner, &online, err))
					return false;
		if (!has_newcomers(target, &owners))
			return true;
	}
	message_warning("threads kept starting while pccount attached; it may miss a few of them");
	return true;
}

void meters_close(struct meters *meters)
{
	close_counters(meters);
	text_list_free(&meters->labels);
}

void meters_switch(const struct meters *meters, bool on)
{
	VECTOR_EACH(meter, &meters->all)
		VECTOR_EACH(fd, &meter->fds)
			ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* A task's counters on several CPUs are all enabled whenever it runs, but only one counts. */
static bool read_meter(struct meter *meter, struct reading *change, struct error *err)
{
	struct reading now = { 0 }, part;

	VECTOR_EACH(fd, &meter->fds) {
		if (read(*fd, &part, sizeof part) != sizeof part)
			return fail_errno(err, "cannot read a counter");
		now.value += part.value;
		now.running_ns += part.running_ns;
		now.enabled_ns =
			part.enabled_ns > now.enabled_ns ? part.enabled_ns : now.enabled_ns;
	}
	*change = (struct reading){ now.value - meter->last.value,
				    now.enabled_ns - meter->last.enabled_ns,
				    now.running_ns - meter->last.running_ns };
	meter->last = now;
	return true;
}

bool meters_read(struct meters *meters, count_rows *rows, uint64_t *active_ns, struct error *err)
{
	*active_ns = 0;
	for (size_t i = 0; i < meters->all.count; i++) {
		struct meter *meter = &meters->all.items[i];
		const size_t row = meters->target->separate ? i : meter->event;
		struct reading change = { 0 };

		if (!read_meter(meter, &change, err))
			return false;
		if (row == rows->count)
			VECTOR_PUSH(rows,
				    (struct count_row){ .event = meters->labels.items[meter->event],
							.owner = meter->owner });
		reading_add_scaled(&rows->items[row].total, change);
		/* Threads' running times add up; CPUs all count for the same stretch of time. */
		if (!meter->event && (!i || meters->target->scope != COUNT_CPUS))
			*active_ns += change.enabled_ns;
	}
	return true;
}
