/*
 * A live run. One worker thread reads the sources at intervals and whenever one of them wakes it,
 * and ends a slice each second. Requests such as a dump come from another thread, and take the same
 * lock.
 */
#include "daemon/live/live.h"

#include <malloc.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "daemon/live/sources.h"
#include "daemon/sources/waits/waits.h"
#include "events/cpu.h"
#include "lib/base/clock.h"
#include "lib/base/thread.h"
#include "lib/store/directory.h"

/* After a read that was this quick, the collector is as good as up to date. */
#define QUICK_READ (10 * MILLISECOND)
#define FIRST_READ_INTERVAL (5 * MILLISECOND)
/* A larger difference between the two clocks means that the wall clock was stepped. */
#define CLOCK_DRIFT (100 * MILLISECOND)

enum {
	MOST_CATCH_UP_ROUNDS = 8,
	KEPT_HEAP = 1 << 20,
	KEPT_HEAP_WITH_STACKS = 12 << 20
};

struct live {
	struct source_host host; /* first, so that its callbacks can find the rest */
	struct live_options options;
	text_list refusals; /* of the sources that the run goes on without */
	struct collector *collector;
	pthread_t worker;
	bool has_worker;

	pthread_mutex_t wake_lock; /* guards the next two, and is never held for long */
	bool woken, ending;
	pthread_cond_t wake_up;

	pthread_mutex_t lock; /* guards the rest, and every use of the collector and the sources */
	bool running;
	int64_t started; /* monotonic */
	int64_t slice_start, slice_start_monotonic, slice_due, read_due;
};

static void signal_worker(struct live *live, bool *flag)
{
	HOLD(&live->wake_lock);

	*flag = true;
	pthread_cond_signal(&live->wake_up);
}

static void wake(struct source_host *host)
{
	struct live *live = (struct live *)host;

	signal_worker(live, &live->woken);
}

/* `deadline` is monotonic, or 0 for none. False once the run is ending. */
static bool await_work(struct live *live, int64_t deadline)
{
	HOLD(&live->wake_lock);

	while (!live->woken && !live->ending) {
		if (!deadline)
			pthread_cond_wait(&live->wake_up, &live->wake_lock);
		else if (!thread_wait_until(&live->wake_up, &live->wake_lock, deadline))
			break;
	}
	live->woken = false;
	return !live->ending;
}

/*
 * An interpreter's frames are known best once its first sample has been handled, so a run with
 * stacks begins with shorter intervals.
 */
static void plan_read(struct live *live, int64_t now)
{
	const int64_t usual = live->host.read_interval;
	const int64_t early = MAX((now - live->started) / 2, FIRST_READ_INTERVAL);

	live->read_due = now + (live->options.setup->stack_depth ? MIN(early, usual) : usual);
}

/* Slices end on whole seconds of the wall clock. */
static void begin_slice(struct live *live)
{
	live->slice_start = clock_wall();
	live->slice_start_monotonic = clock_monotonic();
	live->slice_due = live->slice_start_monotonic + SECOND - live->slice_start % SECOND;
	plan_read(live, live->slice_start_monotonic);
}

/*
 * Some sources report up to the moment of their harvest, so the processes that they name must be
 * known by then. Handling records can take long, as when symbols are read, and more have come
 * meanwhile.
 */
static void catch_up(struct live *live, bool exact)
{
	const bool repeated = sources_need_all_records(&live->host);

	SOURCES_CALL(&live->host, cut);
	for (uint32_t round = 0; round < MOST_CATCH_UP_ROUNDS; round++) {
		const int64_t began = clock_monotonic();

		SOURCES_CALL(&live->host, read, live->collector,
			     exact || repeated ? READ_ALL : READ_RECENT);
		if (!repeated || clock_monotonic() - began < QUICK_READ)
			break;
	}
}

static void end_slice(struct live *live, bool exact)
{
	const int64_t start = live->slice_start, since = live->slice_start_monotonic;

	live->host.is_dumping = exact;
	catch_up(live, exact);
	begin_slice(live);
	const int64_t elapsed = live->slice_start_monotonic - since;
	const bool stepped = llabs(live->slice_start - elapsed - start) > CLOCK_DRIFT ||
			     start > live->slice_start;

	SOURCES_CALL(&live->host, harvest, live->collector);
	collector_flush(live->collector, stepped ? live->slice_start - elapsed : start,
			live->slice_start);
}

/* Returns when it is next due. */
static int64_t read_sources(struct live *live)
{
	const int64_t now = clock_monotonic();

	if (now >= live->slice_due) {
		end_slice(live, false);
	} else if (now >= live->read_due) {
		plan_read(live, now);
		SOURCES_CALL(&live->host, read, live->collector, READ_RECENT);
	} else {
		SOURCES_CALL(&live->host, read, live->collector, READ_WAITING);
	}
	return MIN(live->slice_due, live->read_due);
}

static void *work(void *argument)
{
	struct live *live = argument;

	for (int64_t due = 0; await_work(live, due);) {
		HOLD(&live->lock);

		due = live->running ? read_sources(live) : 0;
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
	run->cpu_count = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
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
	struct collector_options collecting = {
		.session = session,
		.store = options->store,
		.run = &run,
		.live = true,
		.machine = NATIVE_MACHINE,
		.stack_events = (1U << live_events_with_stacks(options)) - 1,
		.vmlinux = options->vmlinux,
		.no_vmlinux = options->setup->no_vmlinux,
		.images = &options->setup->images,
		.warn = options->warn,
		.context = options->context
	};

	describe_run(live, &run);
	collecting.stack_events |= waits_describe_run(options, &run);
	for (uint32_t event = 0; event < MIN(options->events->count, 32); event++)
		collecting.timer_events |= (uint32_t)options->events->items[event].timer << event;
	live->collector = collector_open(&collecting, err);
	return live->collector != NULL;
}

static void refresh(struct source_host *host)
{
	struct live *live = (struct live *)host;
	HOLD(&live->lock);

	if (live->running)
		catch_up(live, true);
	SOURCES_CALL(host, harvest, live->collector);
}

void live_serve_files(struct live *live)
{
	SOURCES_CALL(&live->host, withdraw);
	SOURCES_CALL(&live->host, publish, live->collector);
}

static void end_threads(struct live *live)
{
	SOURCES_CALL(&live->host, withdraw);
	signal_worker(live, &live->ending);
	if (live->has_worker)
		pthread_join(live->worker, NULL);
	live->has_worker = false;
}

static void live_free(struct live *live)
{
	end_threads(live);
	sources_close(&live->host);
	text_list_free(&live->refusals);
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
	*live = (struct live){
		.host = { .options = &live->options, .wake = wake, .refresh = refresh },
		.options = *options,
		.wake_lock = PTHREAD_MUTEX_INITIALIZER,
		.wake_up = PTHREAD_COND_INITIALIZER,
		.lock = PTHREAD_MUTEX_INITIALIZER
	};
	live->has_worker = sources_open(&live->host, &live->refusals, err) &&
			   thread_start(&live->worker, work, live, err);
	if (!live->has_worker || !open_collector(live, err)) {
		live_free(live);
		return NULL;
	}
	live_serve_files(live);
	return live;
}

bool live_start(struct live *live, struct error *err)
{
	const struct live_options *options = &live->options;
	HOLD(&live->lock);

	if (live->running)
		return true;
	collector_set_up(live->collector, true);
	/* A command should not have to share the CPUs with this work. */
	if (options->scope == SCOPE_COMMAND)
		collector_prepare(live->collector);
	VECTOR_EACH(refusal, &live->refusals)
		collector_warn(live->collector, "%s", *refusal);
	live->running = sources_start(&live->host, live->collector, err);
	collector_set_up(live->collector, false);
	if (!live->running)
		return false;
	live->started = clock_monotonic();
	begin_slice(live);
	collector_scan(live->collector, live_has_targets(options) ? &options->pids : NULL,
		       options->scope == SCOPE_COMMAND);
	/* A command that takes less than a second is not disturbed by a commit. */
	if (options->scope == SCOPE_COMMAND)
		live->slice_due = clock_monotonic() + SECOND;
	SOURCES_CALL(&live->host, begin, live->collector);
	wake(&live->host);
	return true;
}

static void pause_sampling(struct live *live)
{
	if (!live->running)
		return;
	SOURCES_CALL(&live->host, stop);
	live->running = false;
	end_slice(live, true);
}

bool live_stop(struct live *live, struct error *err)
{
	HOLD(&live->lock);

	pause_sampling(live);
	return collector_sync(live->collector, &live->lock, err);
}

bool live_dump(struct live *live, struct error *err)
{
	HOLD(&live->lock);

	if (live->running)
		end_slice(live, true);
	return collector_sync(live->collector, &live->lock, err);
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

bool live_has_source(struct live *live, const char *name)
{
	HOLD(&live->lock);

	return source_find(&live->host, name) != NULL;
}

bool live_reconfigure(struct live *live, const struct setup *wanted, struct error *err)
{
	HOLD(&live->lock);
	bool done = true;

	if (live->running)
		end_slice(live, true);
	collector_set_up(live->collector, true);
	VECTOR_EACH(source, &live->host.sources)
		if (done && (*source)->type->reconfigure)
			done = (*source)->type->reconfigure(*source, live->collector, wanted, err);
	collector_set_up(live->collector, false);
	return done;
}

void live_progress(struct live *live, struct collector_progress *progress)
{
	collector_progress(live->collector, progress);
}

bool live_close(struct live *live, struct collector_progress *last, struct error *err)
{
	end_threads(live);
	pause_sampling(live);
	if (last)
		collector_progress(live->collector, last);
	SOURCES_CALL(&live->host, finish, live->collector);
	const bool closed = collector_close(live->collector, err);

	live_free(live);
	return closed;
}
