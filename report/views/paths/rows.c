#include "report/views/paths/rows.h"

#include <sys/param.h>

#include "report/profile/escape.h"
#include "report/views/paths/change.h"

static void note_cost(struct path_row *row, const struct run *run)
{
	struct path_cost cost;

	if (path_cost_find(run, (uint32_t)row->key.source, &cost) &&
	    cost.cost_ns > row->cost.cost_ns)
		row->cost = cost;
}

static void add_up(struct path_rows *rows, const struct profile *profile)
{
	const struct tally *tally = &profile->tally;
	AUTO(table_free) struct table costed = TABLE_SET_OF(uint64_t);

	VECTOR_EACH(path, &profile->paths) {
		const struct path_row_key key = { (*path)->key.name, (*path)->key.source };
		const uint32_t index = table_intern(&rows->all, &key, NULL);
		const uint32_t run = tally_task(tally, (*path)->key.task)->run;
		const uint64_t pair = (uint64_t)index << 32 | run;
		struct path_row *row = table_at(&rows->all, index);
		bool first_of_run;

		path_figures_add(&row->figures, &(*path)->figures);
		table_intern(&costed, &pair, &first_of_run);
		if (first_of_run)
			note_cost(row, &tally->runs.items[run]);
	}
}

static void add_old(struct path_rows *rows, const struct report *report)
{
	VECTOR_EACH(path, &report->before->paths) {
		const struct path_row_key key = { pool_intern(&report->profile->tally.strings,
							      (*path)->key.name),
						  (*path)->key.source };
		struct path_row *row = table_upsert(&rows->all, &key, NULL);

		path_figures_add(&row->before, &(*path)->figures);
		path_row_count(row, report->comparison, report->before, *path);
	}
	VECTOR_EACH(path, &report->profile->paths) {
		const struct path_row_key key = { (*path)->key.name, (*path)->key.source };

		path_row_count(table_find(&rows->all, &key), report->comparison, report->profile,
			       *path);
	}
	path_rows_judge(rows, report->comparison);
}

static uint64_t longer_total(const struct path_row *row)
{
	return MAX(row->figures.total_ns, row->before.total_ns);
}

static int compare_longest_first(const void *first, const void *second)
{
	const struct path_row *a = *(const struct path_row *const *)first;
	const struct path_row *b = *(const struct path_row *const *)second;

	if (longer_total(a) != longer_total(b))
		return COMPARE(longer_total(b), longer_total(a));
	return strcmp(a->key.name, b->key.name) ?: COMPARE(a->key.source, b->key.source);
}

static void reverse(const struct path_row **rows, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		const struct path_row *row = rows[i];

		rows[i] = rows[count - 1 - i];
		rows[count - 1 - i] = row;
	}
}

void path_rows_build(struct path_rows *rows, const struct report *report)
{
	const struct report_options *options = report->options;
	uint64_t total_ns = 0;

	*rows = (struct path_rows){ .all = TABLE_OF(struct path_row) };
	add_up(rows, report->profile);
	if (report->before)
		add_old(rows, report);
	TABLE_EACH(const struct path_row, row, &rows->all)
		total_ns += longer_total(row);
	TABLE_EACH(const struct path_row, row, &rows->all)
		if (percent_of(longer_total(row), total_ns) >= options->settings.threshold &&
		    (row->significant || !options->significant_only))
			VECTOR_PUSH(&rows->shown, row);
	VECTOR_SORT(&rows->shown, compare_longest_first);
	if (options->top && rows->shown.count > options->top)
		rows->shown.count = options->top;
	if (options->reverse)
		reverse(rows->shown.items, rows->shown.count);
}

void path_rows_free(struct path_rows *rows)
{
	TABLE_EACH(struct path_row, row, &rows->all) {
		free(row->times);
		free(row->passes);
	}
	table_free(&rows->all);
	VECTOR_FREE(&rows->shown);
}
