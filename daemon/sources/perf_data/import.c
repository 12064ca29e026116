/*
 * A live source is polled by the clock, and feeds a collector that is already open. A recording
 * cannot work that way: it says which events and machine the collector must be opened for, a pipe
 * does so only among its records, and its slices end by the times of its samples. So this source
 * has no struct source_type, and drives a collector of its own through collector.h.
 */
#include "daemon/sources/perf_data/import.h"

#include <pthread.h>
#include <sys/param.h>

#include "daemon/collector/collector.h"
#include "lib/base/clock.h"
#include "lib/base/pool.h"
#include "lib/image/candidate_paths.h"

/* Times up to here (the year 2116) can be added without overflow. */
#define LATEST_TIME (INT64_MAX / 2)

struct import {
	struct perf_data *data;
	struct recording *recording;
	const struct import_options *options;
	struct import_result *result;
	pthread_mutex_t warnings_lock;

	struct collector *collector; /* opened at the first record: a pipe is described by then */
	size_t events_given, build_ids_given;
	text_list copies; /* the files in --image-path that have the name of a mapped file */
	struct pool names;
	struct table names_searched;

	/* Records' times count from boot. Slices begin at the first sample. */
	int64_t first_time, first_wall_time;
	int64_t slice_start, latest_time;
};

static void keep_warning(void *context, const char *text)
{
	struct import *import = context;

	pthread_mutex_lock(&import->warnings_lock);
	VECTOR_PUSH(&import->result->warnings, xstrdup(text));
	pthread_mutex_unlock(&import->warnings_lock);
}

static bool open_collector(struct import *import, struct error *err)
{
	struct recording *recording = import->recording;

	recording->run.separate = import->options->separate;
	recording->run.started = perf_data_modified(import->data) ?: clock_wall();
	import->first_wall_time = recording->run.started;
	import->events_given = recording->run.events.count;
	import->collector = collector_open(
		&(struct collector_options){
			.session = import->options->session,
			.store = import->options->store,
			.run = &recording->run,
			.machine = recording_machine(recording),
			.stack_events = recording->stack_events,
			.image_paths = &import->copies,
			.warn = keep_warning,
			.context = import,
		},
		err);
	return import->collector;
}

static void give_new_descriptions(struct import *import)
{
	const struct recording *recording = import->recording;

	while (import->events_given < recording->run.events.count)
		run_add_event(collector_edit_run(import->collector),
			      &recording->run.events.items[import->events_given++]);
	while (import->build_ids_given < recording->build_ids.count) {
		const struct recorded_build_id *id =
			&recording->build_ids.items[import->build_ids_given++];

		collector_set_build_id(import->collector, id->path, id->bytes, id->size);
	}
}

/*
 * Only a recording made with perf's --clockid relates its clock to the wall clock. For any other,
 * the file's modification time is taken as the time of the last sample.
 */
static void set_first_time(struct import *import, int64_t time)
{
	const struct recording *recording = import->recording;
	int64_t wall = import->first_wall_time;

	if (recording->knows_wall_clock)
		wall = (int64_t)((uint64_t)time + (uint64_t)recording->wall_clock_offset);
	else if (recording->last_sample_time > time)
		wall = MAX(wall, 0) - (recording->last_sample_time - time);
	if (wall > 0 && wall <= LATEST_TIME)
		import->first_wall_time = wall;
	import->first_time = import->slice_start = time;
	collector_edit_run(import->collector)->started = import->first_wall_time;
	collector_set_clock(import->collector, MIN(import->first_wall_time, LATEST_TIME) - time);
}

static void flush_until(struct import *import, int64_t time)
{
	const int64_t start = MIN(import->first_wall_time, LATEST_TIME);

	collector_flush(import->collector, start + (import->slice_start - import->first_time),
			start + (time - import->first_time));
}

static void advance_time(struct import *import, int64_t time)
{
	if (time <= import->latest_time || time > LATEST_TIME)
		return;
	if (!import->first_time)
		set_first_time(import, time);
	import->latest_time = time;
	if (time - import->slice_start < SECOND)
		return;
	flush_until(import, import->slice_start + SECOND);
	import->slice_start = time - (time - import->first_time) % SECOND;
}

static void find_copies(struct import *import, const char *path)
{
	const char *name = pool_intern(&import->names, text_base_name(path));
	bool is_new;

	table_intern(&import->names_searched, &name, &is_new);
	if (is_new)
		candidates_in_image_paths(import->options->search,
					  &(struct image_wanted){ .path = name, .identity = "" },
					  &import->copies);
}

static bool handle_record(void *context, const struct record *record, struct error *err)
{
	struct import *import = context;

	if (!import->collector && !open_collector(import, err))
		return false;
	give_new_descriptions(import);
	if (record->type == RECORD_SAMPLE) {
		advance_time(import, record->time);
		import->result->samples++;
	} else if (record->type == RECORD_LOST) {
		import->result->lost += record->lost;
	} else if (record->type == RECORD_MAP) {
		find_copies(import, record->map.path);
	}
	collector_handle(import->collector, record);
	return true;
}

static void show_progress(void *context, uint64_t bytes, uint64_t total)
{
	struct import *import = context;

	import->options->progress(import->options->context, bytes, total, import->result->samples);
}

static bool explain_no_samples(const struct recording *recording, struct error *err)
{
	if (recording->counts_only)
		return fail(err, "it holds counts from perf stat, and no samples");
	if (recording->truncated)
		return fail(err, "truncated: it ends before its first sample");
	if (recording->has_trace)
		return fail(err, "it holds a hardware trace and no samples; make some with "
				 "`perf inject --itrace`");
	return fail(err, "it holds no samples; record for longer, or at a higher rate");
}

static bool records_cpus(const struct recording *recording)
{
	VECTOR_EACH(layout, &recording->decoder.layouts)
		if (layout->attr.sample_type & PERF_SAMPLE_CPU)
			return true;
	return false;
}

static bool finish_run(struct import *import, struct error *err)
{
	const struct recording *recording = import->recording;
	AUTO(text_list_free) text_list damage = { 0 };
	size_t number = 0;

	if (!import->result->samples)
		return explain_no_samples(recording, err);
	/*
	 * What the records showed about an event's name or period replaces the first description.
	 */
	VECTOR_EACH(event, &collector_edit_run(import->collector)->events) {
		const struct run_event *known = &recording->run.events.items[number++];

		run_set_text(&event->name, known->name);
		event->count = known->count;
		event->frequency = known->frequency;
	}
	recording_describe_damage(recording, &damage);
	VECTOR_EACH(text, &damage)
		collector_warn(import->collector, "%s", *text);
	if (recording->truncated)
		collector_warn(import->collector,
			       "the recording is truncated, or perf did not finish writing it; "
			       "only its whole records were imported");
	if (recording->has_trace)
		collector_warn(
			import->collector,
			"the recording's hardware trace was left out; `perf inject --itrace` "
			"turns it into samples");
	if (import->options->separate & SEPARATE_CPU && !records_cpus(recording))
		keep_warning(import, "--separate-cpu has no effect: the samples do not name their "
				     "CPU. Record with perf's --sample-cpu");
	flush_until(import, import->latest_time + 1);
	return true;
}

bool import_recording(struct perf_data *data, const struct import_options *options,
		      struct import_result *result, struct error *err)
{
	struct import import = {
		.data = data,
		.recording = perf_data_recording(data),
		.options = options,
		.result = result,
		.warnings_lock = PTHREAD_MUTEX_INITIALIZER,
		.names_searched = TABLE_SET_OF(const char *),
	};
	const struct perf_data_sink sink = { handle_record, show_progress, &import };
	struct error later;
	bool done = perf_data_read(data, &sink, err) && finish_run(&import, err);

	if (import.collector)
		done = collector_close(import.collector, done ? err : &later) && done;
	text_list_free(&import.copies);
	table_free(&import.names_searched);
	pool_free(&import.names);
	return done;
}
