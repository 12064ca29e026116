/*
 * Locks and paths. Their rows are what pcreport prints as JSON. Beside those go the parts that add
 * up to them, one for each task and slice, so that the page's filter can choose among the parts.
 * scripts/measured.js names a part's numbers in the order in which they are written here.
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

/* The page's report for one view, without the options that were meant to choose among functions. */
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

/* The old side's callers are not shown, so its parts have no site. */
static void place_lock(struct page_side *side, const struct lock_wait *wait, uint32_t row,
		       struct placement *placements)
{
	const struct tally_lock *locks = wait->profile->tally.locks.entries;

	placements[wait->stored - locks] = (struct placement){
		.is_shown = true,
		.row = row,
		.task = page_task(side, wait->stored->key.task, TALLY_NONE),
		.site = side == &side->page->after ? page_site_at(side, wait->site) : 0,
	};
}

static void add_lock_parts(struct page_side *side, const struct lock_ranking *ranking,
			   const char *key, struct json *out)
{
	const struct profile *profile = side->profile;
	AUTO_FREE struct placement *placements =
		xcalloc(profile->tally.locks.count + 1, sizeof *placements);

	for (uint32_t row = 0; row < ranking->rows.count; row++)
		VECTOR_EACH(wait, &ranking->rows.items[row]->waits)
			if (wait->profile == profile)
				place_lock(side, wait, row, placements);
	json_open(out, key, '[');
	VECTOR_EACH(part, &profile->slices.locks) {
		const struct placement *place = &placements[part->lock];
		const struct tally_lock *lock = table_at(&profile->tally.locks, part->lock);
		const struct lock_figures *figures = &part->figures;
		const uint64_t values[] = {
			place->row,
			place->task,
			page_milliseconds(side, part->start),
			page_milliseconds_up(side, part->end),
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
}

static bool add_locks(struct page *page, const struct report *report, struct json *out,
		      struct error *err)
{
	if (!add_records(report, &locks_view, out, err))
		return false;
	AUTO(lock_ranking_free) struct lock_ranking ranking;

	if (!lock_ranking_build(&ranking, report, err))
		return false;
	json_open(out, "lock_parts", '{');
	add_lock_parts(&page->after, &ranking, "after", out);
	if (report->before)
		add_lock_parts(&page->before, &ranking, "before", out);
	json_close(out, '}');
	return true;
}

static void add_path_part(const struct page_side *side, const struct path_in_slice *part,
			  const struct placement *place, struct json *out)
{
	const struct path_bucket *buckets = side->profile->slices.buckets.items;
	const uint64_t values[] = {
		place->row,
		place->task,
		page_milliseconds(side, part->start),
		page_milliseconds_up(side, part->end),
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

/* `rows` holds the keys of the rows, in their order. Their names are in the new side's pool. */
static void add_path_parts(struct page_side *side, const struct table *rows, const char *key,
			   struct json *out)
{
	const struct profile *profile = side->profile;
	const struct tally_path *paths = profile->tally.paths.entries;
	struct pool *names = &side->page->after.profile->tally.strings;
	AUTO_FREE struct placement *placements =
		xcalloc(profile->tally.paths.count + 1, sizeof *placements);

	VECTOR_EACH(path, &profile->paths) {
		const struct path_row_key row = { pool_intern(names, (*path)->key.name),
						  (*path)->key.source };

		placements[*path - paths] = (struct placement){
			.is_shown = true,
			.row = table_index(rows, &row),
			.task = page_task(side, (*path)->key.task, TALLY_NONE),
		};
	}
	json_open(out, key, '[');
	VECTOR_EACH(part, &profile->slices.paths)
		if (placements[part->path].is_shown)
			add_path_part(side, part, &placements[part->path], out);
	json_close(out, ']');
}

static bool add_paths(struct page *page, const struct report *report, struct json *out,
		      struct error *err)
{
	if (!add_records(report, &paths_view, out, err))
		return false;
	AUTO(path_rows_free) struct path_rows rows;
	AUTO(table_free) struct table keys = TABLE_SET_OF(struct path_row_key);

	path_rows_build(&rows, report);
	VECTOR_EACH(row, &rows.shown)
		table_intern(&keys, &(*row)->key, NULL);
	json_open(out, "path_parts", '{');
	add_path_parts(&page->after, &keys, "after", out);
	if (report->before)
		add_path_parts(&page->before, &keys, "before", out);
	json_close(out, '}');
	return true;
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

		if (!add_locks(page, &report, out, err))
			return false;
	}
	if (profile->paths.count || (before && before->paths.count) || page->view == &paths_view) {
		const struct report report = report_for(page, &paths_view, before, &options);

		if (!add_paths(page, &report, out, err))
			return false;
	}
	return true;
}
