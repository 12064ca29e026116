#include "daemon/sources/perf/plan.h"

#include <asm/perf_regs.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "events/open.h"
#include "lib/base/file.h"

enum {
	MODEST_STACK_COPY = 32768,
	ROOMY_RING = 2 << 20, /* holds 30 of the largest copies */
	FLAT_SAMPLE_SIZE = 72,
	CHAIN_ALLOWANCE = 512,
	FLAT_RING = 512 << 10, /* with its control page, what any user may lock for each CPU */
	SAMPLES_PER_STACK_RING = 240,
	SAMPLES_PER_BURST = 2000, /* a tracepoint has no rate, and is often hit in a tight loop */
	ALL_STACK_RINGS = 512 << 20,
	LARGEST_RING = 1 << 30,
};

/* Older headers lack the bit field, which is number 34 in the word after read_format. */
static void ask_for_build_ids(struct perf_event_attr *attr)
{
	((uint8_t *)
		 attr)[offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t) + 34 / 8] |=
		1 << 34 % 8;
}

static void set_common(const struct sampling_plan *plan, struct perf_event_attr *attr)
{
	attr->size = sizeof *attr;
	attr->disabled = 1;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	/* PERF_SAMPLE_PERIOD is left out: it makes a software event sample every occurrence. */
	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			    (plan->counts_losses ? RECORD_FORMAT_LOST : 0);
}

static void report_on_processes(const struct sampling_plan *plan, struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	if (plan->build_ids)
		ask_for_build_ids(attr);
}

/*
 * Only with privilege can the kernel copy the stack of a thread that leaves its CPU. BPF then also
 * reports the switches, since an event on a CPU would report those of every process.
 */
static void report_on_switches(const struct live_options *options, struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = options->wait_filter ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_DUMMY;
	attr->exclude_kernel = attr->exclude_hv = !options->wait_filter;
	attr->sample_period = 1;
	attr->context_switch = !options->wait_filter;
}

static size_t sample_size(const struct sampling_plan *plan)
{
	return FLAT_SAMPLE_SIZE +
	       (plan->options->setup->stack_depth ? CHAIN_ALLOWANCE + plan->stack_copy : 0);
}

struct perf_event_attr plan_ring_attr(const struct sampling_plan *plan)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.watermark = 1,
					.wakeup_watermark = (uint32_t)(plan->ring_size / 4) };
	const uint64_t room = plan->options->setup->buffer_watershed;

	if (room && room < plan->ring_size / sample_size(plan))
		attr.wakeup_watermark = (uint32_t)(plan->ring_size - room * sample_size(plan));
	set_common(plan, &attr);
	if (!plan->per_task) {
		report_on_processes(plan, &attr);
		attr.ksymbol = 1;
	}
	return attr;
}

/*
 * The event through which BPF sends a sample's Python frames. Its records have no timestamp: one
 * would be later than the sample's, and the frames would then be handled after their sample.
 */
struct perf_event_attr plan_capture_attr(const struct sampling_plan *plan)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_BPF_OUTPUT,
					.sample_period = 1 };

	set_common(plan, &attr);
	attr.disabled = 0;
	attr.sample_type = (attr.sample_type & ~(uint64_t)PERF_SAMPLE_TIME) | PERF_SAMPLE_RAW;
	return attr;
}

struct perf_event_attr plan_event_attr(const struct sampling_plan *plan, uint32_t event,
				       const struct perf_event_attr *encoding, bool first)
{
	const struct live_options *options = plan->options;
	struct perf_event_attr attr = *encoding;

	set_common(plan, &attr);
	attr.sample_period = options->events->items[event].about.count;
	attr.inherit = attr.inherit_stat = plan->per_task;
	attr.enable_on_exec = plan->per_task && options->scope == SCOPE_COMMAND;
	attr.exclude_idle = options->events->items[event].timer && options->scope != SCOPE_SYSTEM;
	if (plan->per_task && first)
		report_on_processes(plan, &attr);
	attr.context_switch = first && !plan_opens_event(plan, 0);
	if (live_is_wall_clock(options, event))
		report_on_switches(options, &attr);
#if defined(__x86_64__)
	/* Without a stack, only these say which method HotSpot's interpreter is running. */
	attr.sample_type |= PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = 1 << PERF_REG_X86_BX | 1 << PERF_REG_X86_R13;
#endif
	if (event >= live_events_with_stacks(options))
		return attr;
	/* A precise address is from before the registers and stack that come with it. */
	attr.precise_ip = 0;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr.exclude_callchain_kernel = attr.exclude_kernel;
	/* The filter of waits takes the chain itself, and only for those that it picks. */
	if (plan->stack_copy && live_is_wall_clock(options, event))
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
	if (plan->stack_copy) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = unwind_register_mask(NATIVE_MACHINE);
		attr.sample_stack_user = plan->stack_copy;
	}
	return attr;
}

static bool opens(const struct sampling_plan *plan, int32_t pid, int32_t cpu)
{
	struct perf_event_attr attr = plan_ring_attr(plan);

	attr.ksymbol = 0;
	AUTO_CLOSE int fd = event_open(&attr, pid, cpu, 0);

	return fd >= 0;
}

/* Build IDs in map records came with Linux 5.12, and counts of lost samples with 6.0. */
static void probe_features(struct sampling_plan *plan)
{
	plan->build_ids = plan->counts_losses = true;
	if (!opens(plan, 0, -1))
		plan->counts_losses = false;
	if (!plan->counts_losses && !opens(plan, 0, -1))
		plan->build_ids = false;
}

static size_t ring_holding(uint64_t samples, size_t each)
{
	size_t size = (size_t)getpagesize();

	while (size < LARGEST_RING && size / each < samples)
		size *= 2;
	return size;
}

static void size_rings(struct sampling_plan *plan, size_t cpu_count)
{
	const struct live_options *options = plan->options;
	const uint64_t asked =
		options->setup->cpu_buffer_size ?: howmany(options->setup->buffer_size, cpu_count);
	const size_t each = sample_size(plan);

	plan->least_ring_size = ring_holding(2, each);
	plan->ring_size = MAX(ring_holding(SAMPLES_PER_STACK_RING, each), FLAT_RING);
	VECTOR_EACH(event, options->events)
		if (event->encodings.count && event_is_tracepoint(event))
			plan->ring_size =
				MAX(plan->ring_size, ring_holding(SAMPLES_PER_BURST, each));
	while (plan->ring_size > FLAT_RING && plan->ring_size * cpu_count > ALL_STACK_RINGS)
		plan->ring_size /= 2;
	if (asked)
		plan->ring_size = MAX(ring_holding(asked, each), plan->least_ring_size);
}

/* The kernel copies only the stack that is in use, so a larger copy costs only room in the ring. */
static uint32_t default_stack_copy(size_t cpu_count)
{
	uint64_t room = ALL_STACK_RINGS / MAX(cpu_count, 1);
	struct rlimit limit;

	if (geteuid() && !getrlimit(RLIMIT_MEMLOCK, &limit))
		room = MIN(room, limit.rlim_cur / MAX(cpu_count, 1));
	return room >= ROOMY_RING ? LARGEST_STACK_COPY : MODEST_STACK_COPY;
}

void plan_make(struct sampling_plan *plan, const struct live_options *options, size_t cpu_count)
{
	*plan = (struct sampling_plan){ .options = options };
	if (options->setup->stack_depth && options->setup->unwind == UNWIND_AUTO)
		plan->stack_copy =
			MIN(roundup(options->setup->stack_size ?: default_stack_copy(cpu_count), 8),
			    LARGEST_STACK_COPY);
	size_rings(plan, cpu_count);
	probe_features(plan);
	plan->per_task = live_has_targets(options) && !opens(plan, -1, MAX(sched_getcpu(), 0));
}
