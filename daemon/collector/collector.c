/* The collector's life: opening, ending slices, and closing. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "daemon/collector/collector_state.h"
#include "daemon/process/descent.h"
#include "lib/base/clock.h"
#include "lib/base/tasks.h"
#include "lib/store/tally_contents.h"

/*
 * How long the sandbox may take over an answer. Records queue up meanwhile, so a stall costs no
 * samples.
 */
#define SANDBOX_TIMEOUT (5 * SECOND)
/* Distinct entries that may wait in memory while the session cannot be written. */
#define LARGEST_BACKLOG (1 << 19)
/*
 * How many sample times may wait in the same way. Past that, samples are kept without their times.
 */
#define MOST_WAITING_TIMES (1 << 19)

static void retire(void *context, struct process *process)
{
	name_generated_code(context, process);
	runtimes_end_program(process);
}

static bool note_map(void *context, struct process *process, struct map_source *source)
{
	return runtimes_note_map(((struct collector *)context)->runtimes, process, source);
}

static void collector_free(struct collector *collector)
{
	namer_free(collector->namer);
	committer_free(collector->committer);
	processes_free(&collector->processes);
	runtimes_free(collector->runtimes);
	VECTOR_FREE(&collector->native_frames);
	VECTOR_FREE(&collector->source_calls);
	binary_end_use(collector->source_gap);
	slice_free(&collector->slice);
	VECTOR_FREE(&collector->deferred);
	kernel_free(&collector->kernel);
	binary_end_use(collector->unknown);
	binary_end_use(collector->guest);
	binary_end_use(collector->unsampled);
	binaries_free(&collector->binaries);
	sandbox_free(collector->finder.sandbox);
	sandbox_free(collector->finder.memory_sandbox);
	finder_free(&collector->finder);
	table_free(&collector->build_ids);
	stack_holes_free(&collector->stack_holes);
	pool_free(&collector->paths);
	warnings_free(&collector->warnings);
	run_free(&collector->run);
	free(collector);
}

/*
 * A recording that names no host or kernel is assumed to be from this one. Its inode numbers still
 * have to match before a file is used.
 */
static bool is_this_host(const struct run *run)
{
	struct utsname system = { 0 };

	uname(&system);
	return (!*run->host || !strcmp(run->host, system.nodename)) &&
	       (!*run->kernel_release || !strcmp(run->kernel_release, system.release));
}

static void set_up_attribution(struct collector *collector, const struct collector_options *options)
{
	const bool same_host = options->live || is_this_host(&collector->run);

	binaries_init(&collector->binaries);
	collector->unknown = binaries_use(&collector->binaries, IMAGE_UNKNOWN, UNKNOWN_IMAGE, "");
	collector->guest = binaries_use(&collector->binaries, IMAGE_UNKNOWN, "[guest]", "");
	collector->unsampled = binaries_use(&collector->binaries, IMAGE_UNKNOWN, "[unsampled]", "");
	collector->spare_files = UINT32_MAX;
	processes_init(&collector->processes);
	collector->processes.live = options->live;
	collector->processes.retire = retire;
	collector->processes.note_map = note_map;
	collector->processes.context = collector;
	finder_init(&collector->finder, &collector->binaries, &collector->processes);
	collector->finder.sandbox = sandbox_new(SANDBOX_TIMEOUT, &collector->warnings);
	collector->finder.memory_sandbox = sandbox_new(SANDBOX_TIMEOUT, &collector->warnings);
	collector->processes.finder = &collector->finder;
	collector->zero_is_idle = !options->live || !tasks_pid_namespace();
	collector->finder.image_paths = options->image_paths;
	collector->finder.same_host = same_host;
	collector->runtimes = runtimes_new((struct runtime_host){
		&collector->finder, &collector->run, &collector->warnings, NULL });
	collector->kernel = (struct kernel){ .binaries = &collector->binaries,
					     .warnings = &collector->warnings,
					     .kallsyms.path = "/proc/kallsyms",
					     .name = options->no_vmlinux ? "no-vmlinux" : "vmlinux",
					     .live = options->live,
					     .same_host = same_host };
}

struct collector *collector_open(const struct collector_options *options, struct error *err)
{
	struct collector *collector = xcalloc(1, sizeof *collector);

	run_copy(&collector->run, options->run);
	collector->machine = options->machine;
	collector->stack_events = options->stack_events;
	collector->timer_events = options->timer_events;
	collector->kept_images = options->images;
	collector->build_ids = TABLE_OF(struct recorded_build_id);
	stack_holes_init(&collector->stack_holes);
	warnings_init(&collector->warnings, options->warn, options->context);
	collector->warnings.setting_up = true;
	VECTOR_EACH(text, &collector->run.warnings)
		run_add_warning(&collector->warnings.standing, *text);
	slice_init(&collector->slice);
	set_up_attribution(collector, options);
	follow_wall_clock(collector);
	VECTOR_EACH(event, &collector->run.events)
		if (options->live && event->kernel)
			kernel_check_visible(&collector->kernel);
	if (!options->vmlinux || kernel_use_vmlinux(&collector->kernel, options->vmlinux, err))
		collector->committer =
			committer_open(options->session, &options->store, &collector->run, err);
	if (collector->committer)
		collector->namer = namer_start(collector->committer, &collector->warnings, err);
	if (collector->namer)
		return collector;
	collector_free(collector);
	return NULL;
}

struct run *collector_edit_run(struct collector *collector)
{
	collector->run_changed = true;
	return &collector->run;
}

void collector_warn(struct collector *collector, const char *format, ...)
{
	struct error warning;
	va_list args;

	va_start(args, format);
	vsnprintf(warning.message, sizeof warning.message, format, args);
	va_end(args);
	warnings_add(&collector->warnings, "%s", warning.message);
}

void collector_set_up(struct collector *collector, bool setting_up)
{
	warnings_set_up(&collector->warnings, setting_up);
}

static void drop_times(struct collector *collector)
{
	VECTOR_FREE(&collector->slice.tally.moments);
	collector->slice.tally.timed = false;
	collector->slice_untimed = true;
}

static void submit_slice(struct collector *collector)
{
	struct tally *tally = &collector->slice.tally;
	const uint32_t frames = tally->frames.count, counts = tally->counts.count;
	const size_t moments = tally->moments.count;

	if (collector->slice_untimed)
		drop_times(collector);
	else
		tally->timed = collector->knows_clock;
	collector->run_changed |= warnings_copy_to(&collector->warnings, &collector->run);
	slice_end(&collector->slice, collector->namer, !collector->processes.live);
	committer_submit(collector->committer, tally,
			 collector->run_changed ? &collector->run : NULL);
	collector->run_changed = collector->slice_flushed = collector->slice_untimed = false;
	/*
	 * Reserves as much room as the last slice needed, since the next is likely to be similar.
	 */
	VECTOR_RESERVE(&tally->frames, frames);
	VECTOR_RESERVE(&tally->moments, moments);
	table_reserve(&tally->counts, counts);
}

/* A disk can stay full for weeks, and the machine must not run out of memory as well. */
static void limit_backlog(struct collector *collector)
{
	const struct tally *tally = &collector->slice.tally;
	struct error trouble;

	committer_last_error(collector->committer, &trouble);
	if (*trouble.message &&
	    (collector->slice_untimed || tally->moments.count > MOST_WAITING_TIMES))
		drop_times(collector);
	if (!*trouble.message || tally_size(tally) < LARGEST_BACKLOG)
		return;
	const uint64_t samples = slice_abandon(&collector->slice);

	collector->samples -= samples;
	collector->lost += samples;
	collector_warn(
		collector,
		"the session could not be written for so long that waiting data was "
		"dropped; its samples are counted as lost, and its other figures are missing");
}

void collector_flush(struct collector *collector, int64_t start, int64_t end)
{
	struct tally *tally = &collector->slice.tally;

	count_deferred(collector, NULL);
	follow_wall_clock(collector);
	TABLE_EACH(struct process_entry, entry, &collector->processes.by_pid)
		name_generated_code(collector, entry->process);
	processes_end_slice(&collector->processes, end);
	descent_adopt_children(&collector->processes);
	/* A clock that stepped back meanwhile must not turn the range round. */
	if (!collector->slice_flushed || tally->start > end)
		tally->start = start;
	tally->end = collector->run.ended = end;
	collector->slice_flushed = true;
	if (collector->processes.live ? committer_is_idle(collector->committer)
				      : committer_wait(collector->committer, NULL))
		submit_slice(collector);
	else
		limit_backlog(collector);
}

static bool await_commit(struct collector *collector, pthread_mutex_t *held, struct error *err)
{
	if (held)
		pthread_mutex_unlock(held);
	const bool committed = committer_wait(collector->committer, err);

	if (held)
		pthread_mutex_lock(held);
	return committed;
}

/* If the committer is busy again after the first wait, another thread has submitted our slice. */
static bool commit_all(struct collector *collector, pthread_mutex_t *held, struct error *err)
{
	if (!await_commit(collector, held, err))
		return false;
	if (collector->slice_flushed && committer_is_idle(collector->committer))
		submit_slice(collector);
	return await_commit(collector, held, err);
}

bool collector_sync(struct collector *collector, pthread_mutex_t *held, struct error *err)
{
	if (!commit_all(collector, held, err))
		return false;
	pthread_mutex_unlock(held);
	const bool stored = namer_wait(collector->namer, err) &&
			    committer_update_views(collector->committer, err);

	pthread_mutex_lock(held);
	return stored;
}

void collector_progress(struct collector *collector, struct collector_progress *progress)
{
	progress->samples = collector->samples;
	progress->lost = collector->lost;
	committer_last_error(collector->committer, &progress->store_error);
}

static bool end_run(struct collector *collector, struct error *err)
{
	committer_expect_end(collector->committer);
	const bool stored = commit_all(collector, NULL, err) && namer_wait(collector->namer, err);

	warnings_copy_to(&collector->warnings, &collector->run);
	collector->run.clean = stored;
	return committer_end_run(collector->committer, &collector->run, stored ? err : NULL) &&
	       stored;
}

/*
 * `move` is called even if the old run could not be stored, because removing the session is how a
 * user frees a full disk.
 */
bool collector_switch_session(struct collector *collector,
			      bool (*move)(void *context, struct error *err), void *context,
			      struct error *err)
{
	end_run(collector, NULL);
	const bool moved = move(context, err);

	run_renew_uuid(&collector->run);
	run_clear_properties(&collector->run);
	collector->last_source_user = 0;
	warnings_renew(&collector->warnings, &collector->run);
	collector->run.clean = false;
	collector->run.started = collector->run.ended = clock_wall();
	return committer_begin_run(collector->committer, &collector->run, moved ? err : NULL) &&
	       moved;
}

bool collector_close(struct collector *collector, struct error *err)
{
	count_deferred(collector, NULL);
	if (!collector->slice_flushed && !tally_is_empty(&collector->slice.tally))
		collector_flush(collector, collector->run.ended, collector->run.ended);
	const bool ended = end_run(collector, err);

	collector_free(collector);
	return ended;
}
