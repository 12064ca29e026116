/* The panes that come from pcreport's views. They have the text report's figures in less room. */
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "report/profile/escape.h"
#include "report/profile/time_text.h"
#include "report/table/owner_columns.h"
#include "report/terminal/pane.h"
#include "report/terminal/query.h"
#include "report/views/timeline/load.h"
#include "report/views/tree.h"

enum {
	/* A narrower screen has no room for all of a comparison's columns. */
	WIDE_SCREEN = 110,
	BAR_WIDTH = 30,
};

struct sheet {
	struct pane *pane;
	const struct listing *listing;
	figure_list figures;
};

static void sheet_free(struct sheet *sheet)
{
	VECTOR_FREE(&sheet->figures);
}

static struct sheet sheet_for(struct pane *pane, const struct listing *listing, const char *rest)
{
	const bool is_tight = listing->report->before && pane->width < WIDE_SCREEN;
	AUTO(buffer_free) struct buffer heading = { 0 };
	AUTO_VECTOR figure_list all = { 0 };
	struct sheet sheet = { .pane = pane, .listing = listing };

	figures_choose(listing, &all);
	VECTOR_EACH(figure, &all) {
		if ((is_tight &&
		     (figure->kind == FIGURE_SAMPLES || figure->kind == FIGURE_BEFORE)) ||
		    (figure->column && figure->column < listing->column_count &&
		     heading.size > pane->width / 2))
			continue;
		VECTOR_PUSH(&sheet.figures, *figure);
		escape_field(&heading, figure->heading, figure->width);
	}
	pane->heading = pane_printf(pane, "%s%s", buffer_text(&heading), rest);
	return sheet;
}

static struct pane_line *add_row(const struct sheet *sheet, uint32_t number, const char *more)
{
	struct pane *pane = sheet->pane;
	const struct row *row = listing_row(sheet->listing, number);
	AUTO(buffer_free) struct buffer figures = { 0 };

	VECTOR_EACH(figure, &sheet->figures)
		escape_field(&figures, figure_text(sheet->listing, figure, number, NULL).text,
			     figure->width);
	buffer_add_text(&figures, more);
	VECTOR_PUSH(&pane->lines, (struct pane_line){
					  .figures = pane_keep(pane, buffer_text(&figures)),
					  .name = pane_keep(pane, row_name(row)),
					  .symbol = row->function == TALLY_NONE
							    ? NULL
							    : pane_keep(pane, row->key.symbol),
					  .image = pane_keep(pane, row->key.image),
					  .share = listing_percent(sheet->listing, number),
					  .tone = listing_tone(sheet->listing, number),
				  });
	return &pane->lines.items[pane->lines.count - 1];
}

static void fill_functions(struct pane *pane, const struct listing *listing)
{
	AUTO(sheet_free) struct sheet sheet = sheet_for(pane, listing, "function");

	pane->facts.shows_images = true;
	VECTOR_EACH(number, &listing->shown) {
		struct pane_line *line = add_row(&sheet, *number, "");
		const struct row_key *key = &listing_row(listing, *number)->key;

		if (listing->several_applications && key->application != key->image)
			line->name = pane_printf(pane, "%s: %s", text_base_name(key->application),
						 line->name);
	}
}

static void add_relatives(const struct sheet *sheet, const row_list *nested, bool callers)
{
	VECTOR_EACH(number, nested) {
		const enum row_role role = listing_row(sheet->listing, *number)->key.role;

		if ((role == ROW_CALLER) == callers)
			add_row(sheet, *number,
				callers            ? "  caller  "
				: role == ROW_SELF ? "  self    "
						   : "  callee  ");
	}
}

static void fill_calls(struct pane *pane, const struct listing *listing)
{
	AUTO(sheet_free) struct sheet sheet = sheet_for(pane, listing, "callers and callees");

	pane->facts.shows_images = true;
	VECTOR_EACH(number, &listing->shown) {
		const row_list *nested = &listing_row(listing, *number)->nested;

		add_relatives(&sheet, nested, true);
		if (number == listing->shown.items)
			pane->cursor = pane->lines.count;
		add_row(&sheet, *number, "")->tone = TONE_HEADING;
		add_relatives(&sheet, nested, false);
		if (number + 1 < listing->shown.items + listing->shown.count)
			pane_add_text(pane, "\n");
	}
}

static const char *terms_of_owner(struct pane *pane, const struct owner *owner, uint32_t by)
{
	AUTO_FREE char *thread =
		owner->names.thread ? query_term("thread", owner->names.thread) : NULL;
	AUTO_FREE char *command =
		owner->names.command ? query_term("command", owner->names.command) : NULL;
	AUTO(buffer_free) struct buffer terms = { 0 };

	if (by & BY_THREAD && thread)
		buffer_printf(&terms, "%s\n", thread);
	if (by & BY_COMMAND && command)
		buffer_printf(&terms, "%s\n", command);
	if (by & BY_TID && owner->key.tid != TALLY_NONE)
		buffer_printf(&terms, "tid:%" PRIu32 "\n", owner->key.tid);
	if (by & BY_PROCESS && owner->key.tgid != TALLY_NONE)
		buffer_printf(&terms, "tgid:%" PRIu32 "\n", owner->key.tgid);
	if (by & BY_CPU && owner->key.cpu != TALLY_NONE)
		buffer_printf(&terms, "cpu:%" PRIu32 "\n", owner->key.cpu);
	if (by & BY_STATE)
		buffer_printf(&terms, "state:%s\n",
			      task_state_name((enum task_state)owner->key.state));
	return terms.size ? pane_keep(pane, buffer_text(&terms)) : NULL;
}

static void fill_owners(struct pane *pane, const struct listing *listing)
{
	const struct report *report = listing->report;
	AUTO(buffer_free) struct buffer columns = { 0 };

	owner_add_columns(report, NULL, true, &columns);
	AUTO(sheet_free) struct sheet sheet = sheet_for(pane, listing, buffer_text(&columns));

	VECTOR_EACH(number, &listing->shown) {
		const struct owner *owner =
			listing_owner(listing, listing_row(listing, *number)->key.part);

		columns.size = 0;
		owner_add_columns(report, owner, true, &columns);
		add_row(&sheet, *number, buffer_text(&columns))->terms =
			terms_of_owner(pane, owner, report->options->settings.by);
	}
}

/* A function with no symbol of its own was inlined, and its code is in the nearest one above. */
static const char *host_of(const struct listing *listing, uint32_t number)
{
	for (uint32_t at = number; at != TALLY_NONE; at = listing_row(listing, at)->key.parent) {
		const struct row *row = listing_row(listing, at);

		if (row->function == TALLY_NONE)
			break;
		const struct profile_function *function =
			profile_function(row->profile, row->function);

		if (function->size || function->unnamed)
			return at == number ? NULL : row->key.symbol;
	}
	return NULL;
}

/* A flame graph has a line for every node, and its indent is its depth. */
static void fill_tree(struct pane *pane, const struct report *report)
{
	const bool is_flame = pane->subject.kind == PANE_FLAME;
	AUTO_VECTOR VECTOR(double) next_left = { 0 }; /* by depth */
	AUTO(tree_free) struct tree tree;

	tree_build(&tree, report);
	AUTO(sheet_free) struct sheet sheet = sheet_for(pane, &tree.listing, "self %   function");

	VECTOR_PUSH(&next_left, 0);
	VECTOR_EACH(node, &tree.nodes) {
		if (node->folded && !is_flame)
			continue;
		const double self = tree_self_percent(&tree, node);
		AUTO_FREE char *own = xasprintf("%s  ", percent_text(self).text);
		AUTO_FREE char *chain = is_flame ? NULL : tree_chain_name(&tree, node);
		struct pane_line *line = add_row(&sheet, node->row, own);

		line->name = pane_keep(pane, chain ?: tree_name(&tree, node));
		line->indent = is_flame ? node->depth : node->indent;
		line->only_calls = self == 0;
		line->host = pane_keep(pane, host_of(&tree.listing, node->row));
		if (!is_flame)
			continue;
		next_left.count = node->depth + 1;
		line->left = next_left.items[node->depth];
		next_left.items[node->depth] += line->share;
		VECTOR_PUSH(&next_left, line->left);
	}
}

static double rate_of(const struct timeline_interval *interval)
{
	return (double)timeline_load_of(interval, 0).period / timeline_seconds(interval);
}

/* A comparison shows the timeline of its new side. */
static void fill_timeline(struct pane *pane, const struct profile *profile)
{
	double peak = 0;

	pane->heading = "from       samples  load: # user, + kernel          top application";
	VECTOR_EACH(interval, &profile->timeline)
		peak = fmax(peak, rate_of(interval) * timeline_trust(profile, interval));
	VECTOR_EACH(interval, &profile->timeline) {
		const struct timeline_load load = timeline_load_of(interval, 0);
		const char *leader = timeline_leader_of(profile, interval).path;
		const double fill = peak > 0 ? fmin(rate_of(interval) / peak, 1) : 0;
		const long length = MAX(lround(fill * BAR_WIDTH), load.samples > 0);
		const long kernel =
			lround((double)length * percent_of(load.kernel_weight, load.weight) / 100);
		const int64_t since = MAX(interval->start - profile->tally.origin, 0);
		char bar[BAR_WIDTH + 1] = "";

		for (long i = 0; i < length; i++)
			bar[i] = i < length - kernel ? '#' : '+';
		VECTOR_PUSH(&pane->lines,
			    (struct pane_line){
				    .figures = pane_printf(pane, "%-10s %-8" PRIu64 " %-*s  %s",
							   offset_text(since).text, load.samples,
							   BAR_WIDTH, bar,
							   text_base_name(leader ?: "")),
				    .since = since,
				    .until = interval->end - profile->tally.origin,
			    });
	}
}

static bool fill_text(struct pane *pane, const struct report *report, renderer *write_text,
		      struct error *err)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return fail_errno(err, "cannot hold the text");
	const bool written = write_text(report, out, err);

	fclose(out);
	pane_add_text(pane, text);
	return written;
}

static void fill_listing(struct pane *pane, const struct report *report)
{
	AUTO(listing_free) struct listing listing;

	listing_build(&listing, report, false);
	if (pane->subject.kind == PANE_CALLS)
		fill_calls(pane, &listing);
	else if (pane->subject.kind == PANE_OWNERS)
		fill_owners(pane, &listing);
	else
		fill_functions(pane, &listing);
}

bool pane_fill_from_report(struct pane *pane, const struct report *report, renderer *write_text,
			   struct error *err)
{
	switch (pane->subject.kind) {
	case PANE_TREE:
	case PANE_FLAME:
		fill_tree(pane, report);
		break;
	case PANE_TIMELINE:
		fill_timeline(pane, report->profile);
		break;
	case PANE_TEXT:
		if (!fill_text(pane, report, write_text, err))
			return false;
		break;
	default:
		fill_listing(pane, report);
	}
	pane_describe(pane, report);
	return true;
}
