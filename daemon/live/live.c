#include "daemon/live/live.h"

#include <malloc.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "daemon/live/probes.h"
#include "daemon/sources/perf/counter_check.h"
#include "daemon/sources/perf/drain.h"
#include "events/cpu.h"
#include "lib/base/clock.h"
#include "lib/base/thread.h"
#include "lib/store/directory.h"

/* The kernel stamps a record a moment before it appears in its ring. */
#define ORDER_SLACK (10 * MILLISECOND)
/* A larger difference between the two clocks means that the wall clock was stepped. */
#define CLOCK_DRIFT (100 * MILLISECOND)

enum {
	MOST_CATCH_UP_ROUNDS = 8,
	KEPT_HEAP = 1 << 20,
	KEPT_HEAP_WITH_STACKS = 4 << 20
};

struct live {
	struct live_options options;
	struct sampler sampler;
	struct drain drain;
	struct collector *collector;
	pthread_t worker;
	bool has_worker;

	pthread_mutex_t lock; /* guards the rest, and every use of the collector */
	struct order *order;
	struct counter_check counter_check;
	struct probes probes;
	bool running;
	int64_t latest_record;
	int64_t slice_start, slice_start_monotonic, slice_due;
};

static bool handle(void *context, struct cursor bytes, struct error *err)
{
	struct live *live = context;
	struct record record;

	if (record_decode(&live->sampler.decoder, bytes, &record, err) &&
	    counter_check_admit(&live->counter_check, live->collector, &record))
		collector_handle(live->collector, &record);
	return true;
}

/* Records up to the newest of the round before are safe too, whatever our own clock says. */
static void pump(struct live *live, int64_t slack)
{
	const int64_t earlier_round = live->latest_record;
	const int64_t drained_at = drain_take(&live->drain, live->order, &live->latest_record);

	order_release(live->order,
		      live->running ? MAX(drained_at - slack, earlier_round - ORDER_SLACK)
				    : INT64_MAX,
		      handle, live, NULL);
	drain_note_queue(&live->drain, live->order);
}

/* Slices end on whole seconds of the wall clock. */
static void begin_slice(struct live *live)
{
	live->slice_start = clock_wall();
	live->slice_start_monotonic = clock_monotonic();
	live->slice_due = live->slice_start_monotonic + SECOND - live->slice_start % SECOND;
}

/*
 * Some probes report up to the moment of their harvest, so the processes that they name must be
 * known by then. Handling records can take long, as when symbols are read, and more have come
 * meanwhile.
 */
static void catch_up(struct live *live, bool exact)
{
	const bool probed = live->options.setup->locks || live->options.setup->paths.count;

	probes_cut(&live->probes);
	for (uint32_t round = 0; round < MOST_CATCH_UP_ROUNDS; round++) {
		const int64_t began = clock_monotonic();

		drain_now(&live->drain);
		pump(live, exact || probed ? 0 : ORDER_SLACK);
		if (!probed || clock_monotonic() - began < ORDER_SLACK)
			break;
	}
}

static void end_slice(struct live *live, bool exact)
{
	const int64_t start = live->slice_start, since = live->slice_start_monotonic;

	catch_up(live, exact);
	begin_slice(live);
	const int64_t elapsed = live->slice_start_monotonic - since;
	const bool stepped = llabs(live->slice_start - elapsed - start) > CLOCK_DRIFT ||
			     start > live->slice_start;

	counter_check_settle(&live->counter_check, live->collector, exact);
	probes_harvest(&live->probes, live->collector);
	collector_flush(live->collector, stepped ? live->slice_start - elapsed : start,
			live->slice_start);
}

static void follow_cpus(struct live *live)
{
	struct error err;

	if (!sampler_cpus_changed(&live->sampler))
		return;
	if (!drain_follow_cpus(&live->drain, &err))
		collector_warn(live->collector, "a CPU that came online is not sampled: %s",
			       err.message);
	/* What ran there in the meantime went unreported. */
	collector_handle(live->collector, &(struct record){ .type = RECORD_LOST });
}

static void *work(void *argument)
{
	struct live *live = argument;

	for (int64_t due = 0; drain_wait(&live->drain, due);) {
		HOLD(&live->lock);

		if (live->running && clock_monotonic() >= live->slice_due) {
			end_slice(live, false);
			follow_cpus(live);
		} else if (live->running) {
			pump(live, ORDER_SLACK);
		}
		due = live->running ? live->slice_due : clock_monotonic() + SECOND;
	}
	return NULL;
}

static void describe_run(const struct live *live, struct run *run)
{
	const struct live_options *options = &live->options;
	AUTO_FREE char *cpu = cpu_name();
	struct utsname system = { 0 };

	uname(&system);
	run_init(run);
	run_set_text(&run->host, system.nodename);
	run_set_text(&run->kernel_release, system.release);
	run_set_text(&run->machine, system.machine);
	run_set_text(&run->cpu_name, cpu);
	run_set_text(&run->collector, options->collector);
	run_set_text(&run->target, options->target);
	run->cpu_mhz = cpu_mhz();
	run->cpu_count = (uint32_t)live->sampler.cpus.count;
	run->separate = options->setup->separate;
	/*
	 * Stacks force separation by library and kernel. Otherwise each function of a stack would
	 * be split by the image in which the stack ends.
	 */
	if (options->setup->stack_depth)
		run->separate |= SEPARATE_LIBRARY | SEPARATE_KERNEL;
	run->stack_depth = (uint32_t)options->setup->stack_depth;
	VECTOR_EACH(event, options->events)
		run_add_event(run, &event->about);
	if (options->warnings)
		VECTOR_EACH(warning, options->warnings)
			run_add_warning(run, *warning);
}

static bool open_collector(struct live *live, struct error *err)
{
	const struct live_options *options = &live->options;
	AUTO_FREE char *session = session_path(options->directory, SESSION_CURRENT);
	AUTO(run_free) struct run run;
	struct collector_options collecting = { .session = session,
						.store = options->store,
						.run = &run,
						.live = true,
						.machine = NATIVE_MACHINE,
						.stack_events = options->setup->stack_depth ? 1 : 0,
						.vmlinux = options->vmlinux,
						.no_vmlinux = options->setup->no_vmlinux,
						.images = &options->setup->images,
						.warn = options->warn,
						.context = options->context };

	describe_run(live, &run);
	for (uint32_t event = 0; event < MIN(options->events->count, 32); event++)
		collecting.timer_events |= (uint32_t)options->events->items[event].timer << event;
	live->collector = collector_open(&collecting, err);
	return live->collector != NULL;
}

static void refresh_probes(void *context)
{
	struct live *live = context;
	HOLD(&live->lock);

	if (live->running)
		catch_up(live, true);
	probes_harvest(&live->probes, live->collector);
}

void live_serve_files(struct live *live)
{
	probes_end_files(&live->probes);
	probes_serve_files(&live->probes, &live->options, live->collector,
			   (struct path_refresh){ refresh_probes, live });
}

static void end_threads(struct live *live)
{
	probes_end_files(&live->probes);
	drain_stop(&live->drain);
	if (live->has_worker)
		pthread_join(live->worker, NULL);
	live->has_worker = false;
}

static void live_free(struct live *live)
{
	end_threads(live);
	probes_close(&live->probes);
	order_free(live->order);
	counter_check_free(&live->counter_check);
	drain_free(&live->drain);
	sampler_close(&live->sampler);
	free(live);
}

/*
 * Left to adapt, malloc would keep for good what merging old slices needs for a moment, and yet
 * return, to be faulted in again, the blocks that stack copies need ten times a second.
 */
static void tune_heap(const struct live_options *options)
{
	const int kept = options->setup->stack_depth ? KEPT_HEAP_WITH_STACKS : KEPT_HEAP;

	mallopt(M_MMAP_THRESHOLD, kept);
	mallopt(M_TRIM_THRESHOLD, kept);
}

struct live *live_open(const struct live_options *options, struct error *err)
{
	struct live *live = xcalloc(1, sizeof *live);

	tune_heap(options);
	live->options = *options;
	pthread_mutex_init(&live->lock, NULL);
	if (sampler_open(&live->sampler, &live->options, err) &&
	    probes_open(&live->probes, &live->options, err) &&
	    drain_start(&live->drain, &live->sampler, err)) {
		live->order = order_new(&live->sampler.decoder);
		counter_check_init(&live->counter_check, &live->sampler);
		live->has_worker = thread_start(&live->worker, work, live, err);
	}
	if (!live->has_worker || !open_collector(live, err)) {
		live_free(live);
		return NULL;
	}
	live_serve_files(live);
	return live;
}

bool live_start(struct live *live, struct error *err)
{
	const enum live_scope scope = live->options.scope;
	const bool targeted = scope == SCOPE_COMMAND || scope == SCOPE_PROCESSES;
	HOLD(&live->lock);

	if (live->running)
		return true;
	if (sampler_cpus_changed(&live->sampler) && !drain_follow_cpus(&live->drain, err))
		return false;
	collector_set_up(live->collector, true);
	const bool probing = probes_start(&live->probes, live->collector, err);

	collector_set_up(live->collector, false);
	if (!probing)
		return false;
	if (!sampler_enable(&live->sampler, true, err)) {
		sampler_enable(&live->sampler, false, NULL);
		probes_stop(&live->probes);
		return false;
	}
	counter_check_enable(&live->counter_check, true);
	begin_slice(live);
	live->running = true;
	drain_set_active(&live->drain, true);
	collector_scan(live->collector, targeted ? &live->options.pids : NULL,
		       scope == SCOPE_COMMAND);
	return true;
}

static void pause_sampling(struct live *live)
{
	if (!live->running)
		return;
	sampler_enable(&live->sampler, false, NULL);
	counter_check_enable(&live->counter_check, false);
	probes_stop(&live->probes);
	live->running = false;
	drain_set_active(&live->drain, false);
	end_slice(live, true);
}

bool live_stop(struct live *live, struct error *err)
{
	HOLD(&live->lock);

	pause_sampling(live);
	return collector_sync(live->collector, err);
}

bool live_dump(struct live *live, struct error *err)
{
	HOLD(&live->lock);

	if (live->running)
		end_slice(live, true);
	return collector_sync(live->collector, err);
}

bool live_switch_session(struct live *live, bool (*move)(void *context, struct error *err),
			 void *context, struct error *err)
{
	HOLD(&live->lock);

	if (live->running)
		end_slice(live, true);
	return collector_switch_session(live->collector, move, context, err);
}

void live_set_property(struct live *live, const char *key, const char *value)
{
	HOLD(&live->lock);

	run_set_property(collector_edit_run(live->collector), key, value);
}

void live_list_targets(struct live *live, number_list *pids)
{
	HOLD(&live->lock);

	if (live->running)
		end_slice(live, true);
	collector_list_targets(live->collector, pids);
}

bool live_watches_locks(struct live *live)
{
	HOLD(&live->lock);

	return live->probes.locks;
}

bool live_set_lock_sampling(struct live *live, struct lock_sampling sampling, struct error *err)
{
	HOLD(&live->lock);

	if (live->running)
		end_slice(live, true);
	collector_set_up(live->collector, true);
	const bool set = probes_set_lock_sampling(&live->probes, live->collector, sampling, err);

	collector_set_up(live->collector, false);
	return set;
}

void live_progress(struct live *live, struct collector_progress *progress)
{
	collector_progress(live->collector, progress);
}

bool live_close(struct live *live, struct collector_progress *last, struct error *err)
{
	end_threads(live);
	pause_sampling(live);
	counter_check_check_coverage(&live->counter_check, live->collector);
	if (last)
		collector_progress(live->collector, last);
	const bool closed = collector_close(live->collector, err);

	live_free(live);
	return closed;
}
