/*
 * Locks and paths. Their rows are what pcreport prints as JSON. Beside those go the parts that add
 * up to them, one for each task and slice, so that the page's filter can choose among the parts.
 */
#include "report/formats/html/page.h"
#include "report/views/locks/locks.h"
#include "report/views/locks/ranking.h"
#include "report/views/paths/paths.h"
#include "report/views/paths/rows.h"

/* Where one of the tally's locks or paths goes in the page. */
struct placement {
	bool is_shown;
	uint32_t row, task, site;
};

/* Options that choose among functions leave locks and paths alone. */
static struct report report_for(const struct page *page, const struct view *view, bool is_compared,
				struct report_options *options)
{
	struct report report = *page->report;

	*options = *report.options;
	options->significant_only = options->reverse = false;
	options->settings.threshold = 0;
	options->top = 0;
	if (view != page->view)
		options->settings.included_symbols = options->settings.excluded_symbols =
			(text_list){ 0 };
	if (!is_compared) {
		report.before = NULL;
		report.comparison = NULL;
	}
	report.options = options;
	report.grouping = view->grouping;
	return report;
}

static bool add_records(const struct report *report, const struct view *view, struct json *out,
			struct error *err)
{
	const char *key = view->option.name;
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		return fail_errno(err, "cannot gather the %s", key);
	const bool rendered = records_write_json(report, view->write_records, stream, err);

	if (fclose(stream) != 0)
		return fail_errno(err, "cannot gather the %s", key);
	buffer_add(json_next(out, key), text, size);
	return rendered;
}

static void place_lock(struct page *page, const struct lock_wait *wait, uint32_t row,
		       struct placement *placements)
{
	const struct tally_lock *locks = wait->profile->tally.locks.entries;

	placements[wait->stored - locks] = (struct placement){
		.is_shown = true,
		.row = row,
		.task = page_task(&page->after, wait->stored->key.task, TALLY_NONE),
		.site = page_site_at(&page->after, wait->site),
	};
}

static bool add_lock_parts(struct page *page, const struct report *report, struct json *out,
			   struct error *err)
{
	const struct profile *profile = report->profile;
	AUTO(lock_ranking_free) struct lock_ranking ranking;
	AUTO_FREE struct placement *placements =
		xcalloc(profile->tally.locks.count + 1, sizeof *placements);

	if (!lock_ranking_build(&ranking, report, err))
		return false;
	for (uint32_t row = 0; row < ranking.rows.count; row++)
		VECTOR_EACH(wait, &ranking.rows.items[row]->waits)
			if (wait->profile == profile)
				place_lock(page, wait, row, placements);
	json_open(out, "lock_parts", '[');
	VECTOR_EACH(part, &profile->slices.locks) {
		const struct placement *place = &placements[part->lock];
		const struct tally_lock *lock = table_at(&profile->tally.locks, part->lock);
		const struct lock_figures *figures = &part->figures;
		const uint64_t values[] = {
			place->row,
			place->task,
			page_milliseconds(page, part->start),
			page_milliseconds_up(page, part->end),
			place->site,
			lock->key.type < LOCK_USER_MUTEX,
			figures->contentions,
			figures->contentions_sampled,
			figures->wait_ns,
			figures->max_wait_ns,
			figures->acquisitions,
			figures->holds,
			figures->hold_ns,
		};

		if (place->is_shown)
			page_add_numbers(out, values, COUNT_OF(values));
	}
	json_close(out, ']');
	return true;
}

static void add_path_part(const struct page *page, const struct path_in_slice *part,
			  const struct placement *place, struct json *out)
{
	const struct path_bucket *buckets = page->after.profile->slices.buckets.items;
	const uint64_t values[] = {
		place->row,
		place->task,
		page_milliseconds(page, part->start),
		page_milliseconds_up(page, part->end),
		part->count,
		part->discarded,
		part->total_ns,
		part->min_ns,
		part->max_ns,
		part->byte_count,
		part->bytes,
		part->min_bytes,
		part->max_bytes,
	};

	json_open(out, NULL, '[');
	page_add_numbers(out, values, COUNT_OF(values));
	for (size_t i = part->first_bucket; i < part->first_bucket + part->bucket_count; i++) {
		json_count(out, NULL, buckets[i].number);
		json_count(out, NULL, buckets[i].count);
	}
	json_close(out, ']');
}

static void add_path_parts(struct page *page, const struct report *report, struct json *out)
{
	const struct profile *profile = report->profile;
	const struct tally_path *paths = profile->tally.paths.entries;
	AUTO(path_rows_free) struct path_rows rows;
	AUTO(table_free) struct table shown = TABLE_SET_OF(struct path_row_key);
	AUTO_FREE struct placement *placements =
		xcalloc(profile->tally.paths.count + 1, sizeof *placements);

	path_rows_build(&rows, report);
	VECTOR_EACH(row, &rows.shown)
		table_intern(&shown, &(*row)->key, NULL);
	VECTOR_EACH(path, &profile->paths) {
		const struct path_row_key key = { (*path)->key.name, (*path)->key.source };

		placements[*path - paths] = (struct placement){
			.is_shown = true,
			.row = table_index(&shown, &key),
			.task = page_task(&page->after, (*path)->key.task, TALLY_NONE),
		};
	}
	json_open(out, "path_parts", '[');
	VECTOR_EACH(part, &profile->slices.paths)
		if (placements[part->path].is_shown)
			add_path_part(page, part, &placements[part->path], out);
	json_close(out, ']');
}

bool page_add_measured_json(struct page *page, struct json *out, struct error *err)
{
	const struct profile *profile = page->report->profile, *before = page->report->before;
	const bool opens_on_locks = page->view == &locks_view;
	struct report_options options;

	if (profile->locks.count || opens_on_locks) {
		const struct report report =
			report_for(page, &locks_view,
				   before && (before->locks.count || opens_on_locks), &options);

		if (!add_records(&report, &locks_view, out, err) ||
		    !add_lock_parts(page, &report, out, err))
			return false;
	}
	if (profile->paths.count || (before && before->paths.count) || page->view == &paths_view) {
		const struct report report = report_for(page, &paths_view, before, &options);

		if (!add_records(&report, &paths_view, out, err))
			return false;
		add_path_parts(page, &report, out);
	}
	return true;
}
