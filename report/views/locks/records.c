/* The lock report for programs: JSON and CSV. */
#include <math.h>

#include "report/table/record_writer.h"
#include "report/views/locks/locks.h"
#include "report/views/locks/ranking.h"

static void add_whole(struct record_writer *writer, const char *key, double value)
{
	if (isnan(value))
		record_text(writer, key, NULL);
	else
		record_number(writer, key, value < 0x1p64 ? (uint64_t)value : UINT64_MAX);
}

static void add_figures(struct record_writer *writer, const struct lock_ranking *ranking,
			const struct lock_kind *kind, const struct lock_figures *figures)
{
	const struct lock_rates rates = lock_rates_of(&ranking->collection, kind, figures);

	record_text(writer, "type", kind->name);
	record_number(writer, "contentions", figures->contentions);
	record_number(writer, "contentions_sampled", figures->contentions_sampled);
	record_real(writer, "contentions_per_second", rates.per_second);
	record_number(writer, "wait_ns", figures->wait_ns);
	add_whole(writer, "mean_wait_ns", rates.mean_wait_ns);
	record_number(writer, "max_wait_ns", figures->max_wait_ns);
	record_real(writer, "spin_percent", rates.spin_percent);
	add_whole(writer, "acquisitions", rates.acquisitions);
	record_real(writer, "collision_percent", rates.collision_percent);
	add_whole(writer, "mean_hold_ns", rates.mean_hold_ns);
	add_whole(writer, "max_hold_ns", rates.max_hold_ns);
}

/* Leaves the list open. */
static void add_callers(struct record_writer *writer, const struct lock_ranking *ranking,
			const lock_callers *callers)
{
	record_begin_list(writer, "callers");
	VECTOR_EACH(caller, callers) {
		record_begin_object(writer);
		record_text(writer, "symbol", caller->name);
		record_text(writer, "image",
			    profile_image_path(writer->report->profile, caller->image));
		add_figures(writer, ranking, caller->kind, &caller->figures);
		record_end_object(writer);
	}
}

static void add_row(struct record_writer *writer, const struct lock_ranking *ranking,
		    const struct lock_row *row)
{
	record_begin_row(writer);
	record_text(writer, "lock", row->name);
	add_figures(writer, ranking, row->key.kind, &row->figures);
	record_flag(writer, "idle", row->key.kind->idle);
	record_text(writer, "app", row->key.application);
	if (writer->report->before) {
		record_begin_list(writer, "before");
		record_number(writer, writer->is_json ? NULL : "before", row->before.wait_ns);
		record_end_list(writer);
		record_number(writer, "before_contentions", row->before.contentions);
		record_changes(writer, &row->change, 0);
		record_flag(writer, "significant", change_is_real(&row->change));
	}
	if (writer->is_json) {
		add_callers(writer, ranking, &row->callers);
		record_end_list(writer);
	} else {
		record_text(writer, "main_caller",
			    row->callers.count ? row->callers.items[0].name : NULL);
	}
	record_end_row(writer);
}

/* Goes between the rows and the writer's own ending, which closes the last list. */
static void add_collection(struct record_writer *writer, const struct lock_ranking *ranking)
{
	record_end_list(writer);
	record_begin_list(writer, "lock_sampling");
	VECTOR_EACH(sampling, &ranking->collection.samplings)
		record_text(writer, NULL, *sampling);
	record_end_list(writer);
	record_flag(writer, "acquisitions_measured", ranking->collection.acquisitions_ns);
	record_number(writer, "cpus", ranking->collection.cpus);
	record_number(writer, "duration_ns", ranking->collection.duration_ns);
	if (writer->report->before)
		record_number(writer, "before_duration_ns", ranking->collection_before.duration_ns);
	record_number(writer, "lost", ranking->collection.lost);
	add_callers(writer, ranking, &ranking->callers);
}

bool locks_write_records(struct record_writer *writer, struct error *err)
{
	const struct report *report = writer->report;
	const struct lock_row blank = { .key.kind = lock_kind_of(LOCK_SPIN) };
	AUTO(lock_ranking_free) struct lock_ranking ranking;

	if (!lock_ranking_build(&ranking, report, err))
		return false;
	VECTOR_EACH(row, &ranking.rows)
		add_row(writer, &ranking, *row);
	writer->headings_only = !writer->is_json && !ranking.rows.count;
	if (writer->headings_only)
		add_row(writer, &ranking, &blank);
	if (writer->is_json)
		add_collection(writer, &ranking);
	return true;
}
