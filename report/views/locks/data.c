/* The lock report for programs: JSON and CSV. */
#include <math.h>

#include "report/table/sheet.h"
#include "report/views/locks/locks.h"
#include "report/views/locks/ranking.h"

static void add_whole(struct sheet *sheet, const char *key, double value)
{
	if (isnan(value))
		sheet_text(sheet, key, NULL);
	else
		sheet_number(sheet, key, value < 0x1p64 ? (uint64_t)value : UINT64_MAX);
}

static void add_figures(struct sheet *sheet, const struct lock_ranking *ranking,
			const struct lock_kind *kind, const struct lock_figures *figures)
{
	const struct lock_rates rates = lock_rates_of(&ranking->collection, kind, figures);

	sheet_text(sheet, "type", kind->name);
	sheet_number(sheet, "contentions", figures->contentions);
	sheet_number(sheet, "contentions_sampled", figures->contentions_sampled);
	sheet_real(sheet, "contentions_per_second", rates.per_second);
	sheet_number(sheet, "wait_ns", figures->wait_ns);
	add_whole(sheet, "mean_wait_ns", rates.mean_wait_ns);
	sheet_number(sheet, "max_wait_ns", figures->max_wait_ns);
	sheet_real(sheet, "spin_percent", rates.spin_percent);
	add_whole(sheet, "acquisitions", rates.acquisitions);
	sheet_real(sheet, "collision_percent", rates.collision_percent);
	add_whole(sheet, "mean_hold_ns", rates.mean_hold_ns);
	add_whole(sheet, "max_hold_ns", rates.max_hold_ns);
}

/* Leaves the list open. */
static void add_callers(struct sheet *sheet, const struct lock_ranking *ranking,
			const lock_callers *callers)
{
	sheet_begin_list(sheet, "callers");
	VECTOR_EACH(caller, callers) {
		sheet_begin_object(sheet);
		sheet_text(sheet, "symbol", caller->name);
		sheet_text(sheet, "image",
			   profile_image_path(sheet->report->profile, caller->image));
		add_figures(sheet, ranking, caller->kind, &caller->figures);
		sheet_end_object(sheet);
	}
}

static void add_row(struct sheet *sheet, const struct lock_ranking *ranking,
		    const struct lock_row *row)
{
	sheet_begin_row(sheet);
	sheet_text(sheet, "lock", row->name);
	add_figures(sheet, ranking, row->key.kind, &row->figures);
	sheet_flag(sheet, "idle", row->key.kind->idle);
	sheet_text(sheet, "app", row->key.application);
	if (sheet->report->before) {
		sheet_begin_list(sheet, "before");
		sheet_number(sheet, sheet->json ? NULL : "before", row->before.wait_ns);
		sheet_end_list(sheet);
		sheet_number(sheet, "before_contentions", row->before.contentions);
		sheet_real(sheet, "change_percent", row->change);
		sheet_flag(sheet, "significant", row->significant);
	}
	if (sheet->json) {
		add_callers(sheet, ranking, &row->callers);
		sheet_end_list(sheet);
	} else {
		sheet_text(sheet, "main_caller",
			   row->callers.count ? row->callers.items[0].name : NULL);
	}
	sheet_end_row(sheet);
}

/* Goes between the rows and the sheet's own ending, which closes the last list. */
static void add_collection(struct sheet *sheet, const struct lock_ranking *ranking)
{
	sheet_end_list(sheet);
	sheet_begin_list(sheet, "lock_sampling");
	VECTOR_EACH(sampling, &ranking->collection.samplings)
		sheet_text(sheet, NULL, *sampling);
	sheet_end_list(sheet);
	sheet_flag(sheet, "acquisitions_measured", ranking->collection.acquisitions_ns);
	sheet_number(sheet, "cpus", ranking->collection.cpus);
	sheet_number(sheet, "duration_ns", ranking->collection.duration_ns);
	if (sheet->report->before)
		sheet_number(sheet, "before_duration_ns", ranking->collection_before.duration_ns);
	sheet_number(sheet, "lost", ranking->collection.lost);
	add_callers(sheet, ranking, &ranking->callers);
}

bool locks_data(const struct report *report, FILE *out, struct error *err)
{
	const struct lock_row blank = { .key.kind = lock_kind_of(LOCK_SPIN) };
	AUTO(lock_ranking_free) struct lock_ranking ranking;
	struct sheet sheet;

	if (!lock_ranking_build(&ranking, report, err))
		return false;
	sheet_begin(&sheet, report, out);
	VECTOR_EACH(row, &ranking.rows)
		add_row(&sheet, &ranking, *row);
	sheet.headings_only = !sheet.json && !ranking.rows.count;
	if (sheet.headings_only)
		add_row(&sheet, &ranking, &blank);
	if (sheet.json)
		add_collection(&sheet, &ranking);
	sheet_end(&sheet);
	return true;
}
