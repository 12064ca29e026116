/*
 * Opens and controls the perf events that plan.h describes.
 *
 * Each online CPU has one ring buffer, and all events of that CPU write to it. With privilege there
 * is one event of each kind on a CPU. Without it there is one for each target thread as well, which
 * the threads that it starts inherit. CPUs can go offline and come back, and their events are then
 * opened again.
 */
#include "daemon/sources/perf/sampler.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/process/cgroup.h"
#include "daemon/process/descent.h"
#include "daemon/process/procfs.h"
#include "daemon/sources/perf/flag_leak.h"
#include "events/cpu.h"
#include "events/open.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/resource_limit.h"
#include "lib/base/tasks.h"

#define CAPTURES_LINGER (10 * SECOND)

/* A thread that has events passes them to those it starts, so a few scans cover a busy program. */
enum {
	MOST_THREAD_SCANS = 6
};

static ino_t incarnation_of(uint32_t cpu)
{
	char path[64];
	struct stat status;

	snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%" PRIu32 "/topology", cpu);
	return stat(path, &status) ? 0 : status.st_ino;
}

static void close_cpu(struct sampled_cpu *cpu)
{
	VECTOR_EACH(counter, &cpu->counters) {
		file_close(&counter->capture_link);
		file_close(&counter->fd);
	}
	VECTOR_FREE(&cpu->counters);
	file_close(&cpu->announcer_fd);
	file_close(&cpu->capture_fd);
	ring_unmap(&cpu->ring);
	file_close(&cpu->ring_fd);
}

static void close_cpus(struct sampler *sampler)
{
	VECTOR_EACH(cpu, &sampler->cpus)
		close_cpu(cpu);
	VECTOR_FREE(&sampler->cpus);
}

/*
 * After the events' layouts come that of the ring's owner and that of captures. Their losses are
 * put down to the first event.
 */
static void describe_layouts(struct sampler *sampler)
{
	const event_list *events = sampler->plan.options->events;
	const struct perf_event_attr ring = plan_ring_attr(&sampler->plan);
	const struct perf_event_attr capture = plan_capture_attr(&sampler->plan);

	for (uint32_t event = 0; event < events->count; event++) {
		const struct perf_event_attr attr =
			plan_event_attr(&sampler->plan, event,
					&events->items[event].encodings.items[0].attr, false);

		record_decoder_add_layout(&sampler->decoder, &attr, event);
		VECTOR_PUSH(&sampler->totals, (struct counter_reading){ 0 });
	}
	record_decoder_add_layout(&sampler->decoder, &ring, 0);
	record_decoder_add_layout(&sampler->decoder, &capture, 0);
}

static bool register_id(struct sampler *sampler, int fd, uint32_t layout, struct error *err)
{
	uint64_t id;

	if (ioctl(fd, PERF_EVENT_IOC_ID, &id))
		return fail_errno(err, "cannot identify an event");
	record_decoder_add_id(&sampler->decoder, id, layout);
	return true;
}

static bool explain_locked_memory(const struct sampling_plan *plan, struct error *err)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	fail(err,
	     "cannot lock %zu KB for each CPU's samples: kernel.perf_event_mlock_kb is %" PRId64
	     " and 'ulimit -l' is %" PRIu64
	     ", for all of this user's profilers together. Stop another "
	     "profiler, raise either limit%s",
	     plan->ring_size >> 10, file_read_integer("/proc/sys/kernel/perf_event_mlock_kb", 0),
	     (uint64_t)limit.rlim_cur >> 10,
	     plan->stack_copy ? ", or lower --stack-size" : ", or run as root");
	err->code = ENOMEM;
	return false;
}

/*
 * Opens an event that reports new BPF programs on the whole CPU, because targets run programs that
 * other processes load. Without privilege it cannot be opened, which is no error.
 */
static bool open_announcer(struct sampler *sampler, struct sampled_cpu *cpu, struct error *err)
{
	struct perf_event_attr attr = plan_ring_attr(&sampler->plan);

	attr.ksymbol = 1;
	cpu->announcer_fd = event_open(&attr, -1, (int32_t)cpu->cpu, 0);
	if (cpu->announcer_fd < 0)
		return true;
	if (ioctl(cpu->announcer_fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring_fd))
		return fail_errno(err, "cannot attach an event to the ring of CPU %" PRIu32,
				  cpu->cpu);
	return register_id(sampler, cpu->announcer_fd,
			   (uint32_t)sampler->plan.options->events->count, err);
}

static bool open_capture_output(struct sampler *sampler, struct sampled_cpu *cpu, struct error *err)
{
	const struct perf_event_attr attr = plan_capture_attr(&sampler->plan);

	if (!sample_filter_captures(sampler->filter))
		return true;
	cpu->capture_fd = event_open(&attr, -1, (int32_t)cpu->cpu, 0);
	if (cpu->capture_fd < 0 ||
	    ioctl(cpu->capture_fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring_fd) ||
	    !sample_filter_set_output(sampler->filter, cpu->cpu, cpu->capture_fd))
		return fail_errno(err, "cannot send Python frames to the ring of CPU %" PRIu32,
				  cpu->cpu);
	return register_id(sampler, cpu->capture_fd,
			   (uint32_t)sampler->plan.options->events->count + 1, err);
}

/* When events follow tasks, the ring belongs to an idle event of our own, which outlives theirs. */
static bool open_ring(struct sampler *sampler, uint32_t number, struct error *err)
{
	const struct live_options *options = sampler->plan.options;
	const struct perf_event_attr attr = plan_ring_attr(&sampler->plan);
	const int32_t pid = sampler->plan.per_task ? getpid() : -1;
	struct sampled_cpu cpu = { .cpu = number,
				   .incarnation = incarnation_of(number),
				   .announcer_fd = -1,
				   .capture_fd = -1 };

	cpu.ring_fd = event_open(&attr, pid, (int32_t)number, 0);
	if (cpu.ring_fd < 0)
		return errno == ENODEV ||
		       event_explain_refusal(errno, options->events->items[0].about.name,
					     pid < 0 ? -1 : 0, err);
	if (!ring_map(&cpu.ring, cpu.ring_fd, sampler->plan.ring_size)) {
		close_cpu(&cpu);
		return explain_locked_memory(&sampler->plan, err);
	}
	VECTOR_PUSH(&sampler->cpus, cpu);
	if (epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, cpu.ring_fd,
		      &(struct epoll_event){ .events = EPOLLIN }))
		return fail_errno(err, "cannot watch the ring of CPU %" PRIu32, number);
	return register_id(sampler, cpu.ring_fd, (uint32_t)options->events->count, err) &&
	       (sampler->plan.per_task ? open_announcer : open_capture_output)(
		       sampler, &sampler->cpus.items[sampler->cpus.count - 1], err);
}

static bool open_rings(struct sampler *sampler, const number_list *cpus, struct error *err)
{
	for (;; sampler->plan.ring_size /= 2) {
		size_t opened = 0;

		while (opened < cpus->count && open_ring(sampler, cpus->items[opened], err))
			opened++;
		if (opened == cpus->count)
			return true;
		if (err->code != ENOMEM || sampler->plan.ring_size <= sampler->plan.least_ring_size)
			return false;
		close_cpus(sampler);
	}
}

/* A descendant that has become another user must not keep the rest from being sampled. */
static bool is_descendant(const struct sampler *sampler, uint32_t thread)
{
	struct procfs_status status = { 0 };

	procfs_status(thread, &status);
	return !number_list_has(&sampler->plan.options->pids, status.tgid);
}

/* The BPF program that decides which of an event's samples are taken, or 0. */
static int filter_of(const struct sampler *sampler, uint32_t event)
{
	if (live_is_wall_clock(sampler->plan.options, event))
		return sampler->plan.options->wait_filter;
	if (!sampler->plan.filtered_in_kernel)
		return 0;
	return sample_filter_program(sampler->filter,
				     event < live_events_with_stacks(sampler->plan.options));
}

/* `target` is a thread, a cgroup's descriptor, or -1. A thread that has just ended is no error. */
static bool open_counters(struct sampler *sampler, struct sampled_cpu *cpu, int32_t target,
			  struct error *err)
{
	const event_list *events = sampler->plan.options->events;
	const number_list *chosen = &sampler->plan.options->setup->cpus;
	const bool is_left_out = chosen->count && !number_list_has(chosen, cpu->cpu);
	const size_t before = cpu->counters.count;
	/*
	 * A task may map its code on a CPU that is left out, and events that follow it report that.
	 */
	const struct perf_event_attr silent = { .type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_DUMMY,
						.exclude_kernel = 1,
						.exclude_hv = 1 };

	if (is_left_out && !sampler->plan.per_task)
		return true;
	for (uint32_t event = 0; event < events->count; event++) {
		const struct perf_event_attr *encoding =
			is_left_out ? &silent : event_attr_for_cpu(&events->items[event], cpu->cpu);

		if (!encoding || !plan_opens_event(&sampler->plan, event))
			continue;
		const struct perf_event_attr attr = plan_event_attr(&sampler->plan, event, encoding,
								    cpu->counters.count == before);
		const int fd = event_open(&attr, target, (int32_t)cpu->cpu,
					  sampler->cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0);

		if (fd < 0 && errno == ENOENT && sampler->cgroup_fd >= 0)
			return cgroup_explain_refusal(sampler->plan.options->setup->cgroup, err);
		if (fd < 0 && errno == EACCES && sampler->plan.per_task &&
		    is_descendant(sampler, (uint32_t)target)) {
			sampler->refused++;
			return true;
		}
		if (fd < 0)
			return errno == ESRCH ||
			       event_explain_refusal(errno, events->items[event].about.name,
						     sampler->plan.per_task ? target : -1, err);
		VECTOR_PUSH(&cpu->counters,
			    (struct counter){ .fd = fd, .capture_link = -1, .event = event });
		if (filter_of(sampler, event) &&
		    ioctl(fd, PERF_EVENT_IOC_SET_BPF, filter_of(sampler, event)))
			return fail_errno(err, "cannot limit %s to the targets",
					  events->items[event].about.name);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring_fd))
			return fail_errno(err, "cannot attach %s to its ring",
					  events->items[event].about.name);
		if (!register_id(sampler, fd, event, err))
			return false;
	}
	return true;
}

static bool fill_cpu(struct sampler *sampler, struct sampled_cpu *cpu, struct error *err)
{
	if (!sampler->plan.per_task)
		return open_counters(sampler, cpu, sampler->cgroup_fd, err);
	VECTOR_EACH(thread, &sampler->threads)
		if (!open_counters(sampler, cpu, (int32_t)*thread, err))
			return false;
	return true;
}

static bool attach_threads(struct sampler *sampler, struct error *err)
{
	AUTO(table_free) struct table attached = TABLE_SET_OF(uint32_t);
	bool added = true;

	for (uint32_t scan = 0; added && scan < MOST_THREAD_SCANS; scan++) {
		AUTO_VECTOR number_list threads = { 0 }, family = { 0 };
		const size_t before = sampler->threads.count;

		descent_list_family(&sampler->plan.options->pids, &family);
		VECTOR_EACH(pid, &family)
			tasks_list_threads(*pid, &threads);
		VECTOR_EACH(thread, &threads) {
			table_intern(&attached, thread, &added);
			if (!added)
				continue;
			VECTOR_PUSH(&sampler->threads, *thread);
			VECTOR_EACH(cpu, &sampler->cpus)
				if (!open_counters(sampler, cpu, (int32_t)*thread, err))
					return false;
		}
		added = sampler->threads.count > before;
	}
	return true;
}

static bool check_targets(const struct live_options *options, struct error *err)
{
	struct procfs_status status;

	if (options->scope != SCOPE_PROCESSES)
		return true;
	VECTOR_EACH(pid, &options->pids) {
		if (!procfs_status(*pid, &status))
			return fail(err, "there is no process %" PRIu32 ": check the pid with ps",
				    *pid);
		if (status.tgid != *pid)
			return fail(err, "%" PRIu32 " is a thread: give its process, %" PRIu32,
				    *pid, status.tgid);
	}
	return true;
}

static bool check_cpus(const struct setup *setup, const number_list *online, struct error *err)
{
	if (setup->cpus.count && (setup->wall || setup->locks || setup->paths.count))
		return fail(err,
			    "-C (--cpu) does not go with --wall, --locks or --path, since a wait, "
			    "a lock or a path can begin on one CPU and end on another. Leave it "
			    "out, and select the samples of those CPUs with 'pcreport cpu:LIST'");
	VECTOR_EACH(cpu, &setup->cpus)
		if (!number_list_has(online, *cpu))
			return fail(err,
				    "--cpu: CPU %" PRIu32
				    " is not online; lscpu lists those that are",
				    *cpu);
	return true;
}

/* A BPF program on a tracepoint would filter it for every profiler, and not for one event. */
static bool has_tracepoint(const struct live_options *options)
{
	VECTOR_EACH(event, options->events)
		if (event_is_tracepoint(event))
			return true;
	return false;
}

/* Captures need copies of the stack, and Linux 6.0 to count lost samples apart from them. */
static struct sample_filter *open_filter(const struct sampling_plan *plan)
{
	struct sample_filter *filter = NULL;

	if (has_tracepoint(plan->options))
		return NULL;
	if (plan->stack_copy && plan->counts_losses)
		filter = sample_filter_open(plan->options, true);
	if (!filter && live_has_targets(plan->options))
		filter = sample_filter_open(plan->options, false);
	return filter;
}

bool sampler_open(struct sampler *sampler, const struct live_options *options, struct error *err)
{
	AUTO_VECTOR number_list cpus = { 0 };

	*sampler = (struct sampler){ .cgroup_fd = -1, .epoll_fd = epoll_create1(EPOLL_CLOEXEC) };
	record_decoder_init(&sampler->decoder);
	if (sampler->epoll_fd < 0)
		return fail_errno(err, "cannot create an epoll descriptor");
	if (!check_targets(options, err) || !cpu_online(&cpus, err) ||
	    !check_cpus(options->setup, &cpus, err))
		return false;
	if (options->scope == SCOPE_CGROUP &&
	    (sampler->cgroup_fd = cgroup_open(options->setup->cgroup, err)) < 0)
		return false;
	resource_limit_raise(RLIMIT_NOFILE);
	resource_limit_raise(RLIMIT_MEMLOCK);
	plan_make(&sampler->plan, options, cpus.count);
	if (options->setup->stack_depth && !sampler->plan.per_task)
		sampler->filter = open_filter(&sampler->plan);
	/*
	 * Other processes' stacks must never be copied, so without the filter events follow tasks.
	 */
	if (live_has_targets(options) && options->setup->stack_depth && !sampler->plan.per_task) {
		sampler->plan.filtered_in_kernel = sampler->filter != NULL;
		sampler->plan.per_task = !sampler->filter;
	}
	/* Events on a CPU see everyone's maps, and so would spoil everyone's recordings. */
	if (sampler->plan.build_ids && !sampler->plan.per_task && build_id_flag_leaks())
		sampler->plan.build_ids = false;
	describe_layouts(sampler);
	if (!open_rings(sampler, &cpus, err))
		return false;
	if (sampler->plan.per_task)
		return attach_threads(sampler, err);
	VECTOR_EACH(cpu, &sampler->cpus)
		if (!fill_cpu(sampler, cpu, err))
			return false;
	return true;
}

void sampler_close(struct sampler *sampler)
{
	close_cpus(sampler);
	sample_filter_close(TAKE(sampler->filter));
	VECTOR_FREE(&sampler->threads);
	VECTOR_FREE(&sampler->totals);
	record_decoder_free(&sampler->decoder);
	file_close(&sampler->cgroup_fd);
	file_close(&sampler->epoll_fd);
}

static bool switch_counters(const struct sampled_cpu *cpu, unsigned long request)
{
	VECTOR_EACH(counter, &cpu->counters)
		if (ioctl(counter->fd, request, 0))
			return false;
	return true;
}

static bool switch_reporter(const struct sampler *sampler, const struct sampled_cpu *cpu,
			    unsigned long request)
{
	const int fd = sampler->plan.per_task ? cpu->announcer_fd : cpu->ring_fd;

	return fd < 0 || !ioctl(fd, request, 0);
}

/*
 * The events that report forks and maps start on every CPU before any sampling does, and stop after
 * it, so that no sample lacks its process's records.
 */
bool sampler_enable(struct sampler *sampler, bool enable, struct error *err)
{
	const bool waits_for_exec =
		sampler->plan.per_task && sampler->plan.options->scope == SCOPE_COMMAND;
	const unsigned long request = enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	bool done = true;

	sampler->enabled = enable;
	for (uint32_t pass = 0; pass < 2; pass++) {
		VECTOR_EACH(cpu, &sampler->cpus) {
			if (pass != (enable ? 1U : 0U))
				done &= switch_reporter(sampler, cpu, request);
			else if (!enable || !waits_for_exec)
				done &= switch_counters(cpu, request);
		}
	}
	return done || fail_errno(err, "cannot %s the events", enable ? "start" : "stop");
}

/*
 * The kernel drops a sample if its event has a BPF program and it interrupts another tracing
 * program. So events that need no filter have one only while Python is being sampled.
 */
void sampler_adjust_captures(struct sampler *sampler)
{
	const struct live_options *options = sampler->plan.options;
	const struct capture_channel *channel = sample_filter_captures(sampler->filter);

	if (!channel || sampler->plan.filtered_in_kernel)
		return;
	const bool wanted =
		channel->wanted && clock_monotonic() - channel->wanted < CAPTURES_LINGER;

	if (wanted == sampler->has_capture_links)
		return;
	sampler->has_capture_links = wanted;
	VECTOR_EACH(cpu, &sampler->cpus) {
		VECTOR_EACH(counter, &cpu->counters) {
			if (!wanted)
				file_close(&counter->capture_link);
			else if (counter->capture_link < 0 &&
				 counter->event + 1 == live_events_with_stacks(options))
				counter->capture_link =
					sample_filter_link(sampler->filter, counter->fd);
		}
	}
}

/*
 * An event that follows a task counts as enabled on every CPU while the task runs anywhere. So its
 * enabled time is taken from the first CPU only.
 */
static void read_cpu(struct sampler *sampler, struct sampled_cpu *cpu)
{
	const bool adds_enabled = !sampler->plan.per_task || cpu == sampler->cpus.items;

	VECTOR_EACH(counter, &cpu->counters) {
		struct counter_reading now = { 0 }, *total = &sampler->totals.items[counter->event];

		if (read(counter->fd, &now, sizeof now) <= 0)
			continue;
		total->value += now.value - counter->seen.value;
		if (adds_enabled)
			total->enabled_ns += now.enabled_ns - counter->seen.enabled_ns;
		total->running_ns += now.running_ns - counter->seen.running_ns;
		total->lost += now.lost - counter->seen.lost;
		counter->seen = now;
	}
}

void sampler_read(struct sampler *sampler)
{
	VECTOR_EACH(cpu, &sampler->cpus)
		read_cpu(sampler, cpu);
}

/* A task's events stay valid while their CPU is away. */
static bool has_ended(const struct sampler *sampler, const struct sampled_cpu *cpu)
{
	return !sampler->plan.per_task && incarnation_of(cpu->cpu) != cpu->incarnation;
}

static void list_new_cpus(const struct sampler *sampler, number_list *cpus)
{
	AUTO(table_free) struct table sampled = TABLE_SET_OF(uint32_t);
	AUTO_VECTOR number_list online = { 0 };

	VECTOR_EACH(cpu, &sampler->cpus)
		table_intern(&sampled, &cpu->cpu, NULL);
	cpu_online(&online, NULL);
	VECTOR_EACH(cpu, &online)
		if (!table_find(&sampled, cpu))
			VECTOR_PUSH(cpus, *cpu);
}

bool sampler_cpus_changed(const struct sampler *sampler)
{
	AUTO_VECTOR number_list added = { 0 };

	VECTOR_EACH(cpu, &sampler->cpus)
		if (has_ended(sampler, cpu))
			return true;
	list_new_cpus(sampler, &added);
	return added.count != 0;
}

bool sampler_follow_cpus(struct sampler *sampler, struct error *err)
{
	AUTO_VECTOR number_list added = { 0 };

	for (size_t i = sampler->cpus.count; i--;) {
		if (!has_ended(sampler, &sampler->cpus.items[i]))
			continue;
		read_cpu(sampler, &sampler->cpus.items[i]);
		close_cpu(&sampler->cpus.items[i]);
		VECTOR_SPLICE(&sampler->cpus, i, 1, 0);
	}
	list_new_cpus(sampler, &added);
	sampler->has_capture_links &= !added.count;
	VECTOR_EACH(number, &added) {
		const size_t index = sampler->cpus.count;

		if (!open_ring(sampler, *number, err))
			return false;
		if (index == sampler->cpus.count)
			continue;
		struct sampled_cpu *cpu = &sampler->cpus.items[index];

		if (!fill_cpu(sampler, cpu, err))
			return false;
		if (sampler->enabled && (!switch_reporter(sampler, cpu, PERF_EVENT_IOC_ENABLE) ||
					 !switch_counters(cpu, PERF_EVENT_IOC_ENABLE)))
			return fail_errno(err, "cannot start the events of CPU %" PRIu32, *number);
	}
	return true;
}
