/*
 * The verdicts of a comparison, so that the page judges nothing itself: on the whole, on each
 * function's own cost, and on each box of the flame graph. They are given for all the samples, and
 * again under each term that comparison_terms.c lists.
 *
 * A box is a path of functions that are not inlined, and may stand for several of the page's nodes.
 */
#include "report/compare/answer.h"
#include "report/compare/verdict.h"
#include "report/formats/html/page.h"
#include "report/profile/load/task_terms.h"

/* Smaller boxes are left out unless they have changed. There may be a million. */
#define LEAST_BOX_SHARE 0.001
/* With fewer than this, no change can be told from chance, and so none is looked for. */
#define FEWEST_BOX_SAMPLES 5

/* A sample that a term selects. */
struct chosen {
	const struct profile *profile;
	const struct profile_sample *sample;
	const struct page_count *count;
};

typedef VECTOR(struct chosen) chosen_list;

struct boxes {
	struct call_tree tree;   /* its sites are the page's functions */
	uint32_t *of_node;       /* for each of the page's nodes, its box */
	number_list first_nodes; /* for each box, the node that it goes by */
};

static void boxes_free(struct boxes *boxes)
{
	call_tree_free(&boxes->tree);
	free(boxes->of_node);
	VECTOR_FREE(&boxes->first_nodes);
}

static void find_boxes(struct boxes *boxes, const struct page *page)
{
	call_tree_init(&boxes->tree);
	boxes->of_node = xcalloc(call_tree_size(&page->tree), sizeof *boxes->of_node);
	VECTOR_PUSH(&boxes->first_nodes, CALL_ROOT);
	for (uint32_t number = 1; number < call_tree_size(&page->tree); number++) {
		const struct call_node *node = call_tree_node(&page->tree, number);
		const struct page_site *site = table_at(&page->sites, node->site);
		const uint32_t parent = boxes->of_node[node->parent];

		boxes->of_node[number] =
			site->inlined ? parent
				      : call_tree_child(&boxes->tree, parent, site->function);
		if (boxes->of_node[number] == boxes->first_nodes.count)
			VECTOR_PUSH(&boxes->first_nodes, number);
	}
}

static void add_change(struct json *out, const char *key, uint32_t id, const struct change *change)
{
	json_open(out, key, '{');
	json_count(out, "id", id);
	json_name(out, "verdict", verdict_name(change->verdict) ?: "");
	page_add_real(out, "before_value", change->before);
	page_add_real(out, "after_value", change->after);
	page_add_real(out, "change_percent", change->percent);
	page_add_real(out, "change_low", change->low);
	page_add_real(out, "change_high", change->high);
	json_close(out, '}');
}

static void choose_among(const struct page_side *side, const struct profile_sample *samples,
			 size_t count, const uint32_t *counts, const struct spec *spec,
			 chosen_list *chosen)
{
	const struct tally *tally = &side->profile->tally;
	AUTO_FREE bool *allowed = xcalloc(tally->tasks.count + 1, sizeof *allowed);

	for (uint32_t task = 0; task < tally->tasks.count; task++)
		allowed[task] = task_terms_allow(spec, tally_task(tally, task));
	for (size_t i = 0; i < count; i++)
		if (counts[i] != TALLY_NONE && allowed[samples[i].task] &&
		    (!spec->modes || spec->modes & 1U << samples[i].mode))
			VECTOR_PUSH(chosen, { side->profile, &samples[i],
					      table_at(&side->counts, counts[i]) });
}

/*
 * Appends the side's samples that the specification selects. False if pcreport would make another
 * comparison of them than the page's: it refuses an empty side, and leaves out a run in which
 * nothing is selected unless the runs are repeats.
 */
static bool choose(const struct page_side *side, const struct spec *spec, chosen_list *chosen)
{
	const struct comparison *comparison = side->page->report->comparison;
	const struct profile *profile = side->profile;
	const size_t first = chosen->count;
	AUTO_FREE bool *is_heard = xcalloc(profile->tally.runs.count + 1, sizeof *is_heard);

	choose_among(side, profile->samples.items, profile->samples.count, side->sample_counts,
		     spec, chosen);
	/* Naming a thread brings back its idle time. */
	if (spec->threads.count)
		choose_among(side, profile->idle.samples.items, profile->idle.samples.count,
			     side->idle_counts, spec, chosen);
	if (comparison->sides[comparison_side_of(comparison, profile)].is_repeated)
		return chosen->count > first;
	for (size_t i = first; i < chosen->count; i++)
		is_heard[tally_task(&profile->tally, chosen->items[i].sample->task)->run] = true;
	VECTOR_EACH(run, &profile->runs)
		if (!is_heard[*run])
			return false;
	return true;
}

static bool has_samples(const double *cells)
{
	return cells[OLD_SIDE] + cells[NEW_SIDE] > 0;
}

static void add_functions(const struct page *page, const struct comparison *comparison,
			  uint32_t event, const double *cells, struct json *out)
{
	json_open(out, "functions", '[');
	for (uint32_t id = 0; id < page->functions.count; id++) {
		const double *own = cells + id * comparison_width(comparison);

		if (!has_samples(own))
			continue;
		const struct change change = comparison_judge(comparison, event, own);

		add_change(out, NULL, id, &change);
	}
	json_close(out, ']');
}

/* Adds each box's cells to its caller's, so that they hold all that it calls. */
static void sum_boxes(const struct boxes *boxes, size_t width, double *cells)
{
	for (uint32_t box = call_tree_size(&boxes->tree) - 1; box > CALL_ROOT; box--) {
		const double *own = cells + box * width;

		for (size_t i = 0; has_samples(own) && i < width; i++)
			cells[call_tree_node(&boxes->tree, box)->parent * width + i] += own[i];
	}
}

static bool is_wide(const double *box, const double *root)
{
	return box[OLD_SIDE] > LEAST_BOX_SHARE * root[OLD_SIDE] ||
	       box[NEW_SIDE] > LEAST_BOX_SHARE * root[NEW_SIDE];
}

static void add_boxes(const struct page *page, const struct comparison *comparison,
		      const struct boxes *boxes, uint32_t event, const double *cells,
		      struct json *out)
{
	json_open(out, "boxes", '[');
	for (uint32_t box = 0; box < call_tree_size(&boxes->tree); box++) {
		const double *own = cells + box * comparison_width(comparison);

		if (own[OLD_SIDE] + own[NEW_SIDE] < FEWEST_BOX_SAMPLES && !is_wide(own, cells))
			continue;
		const struct change change = comparison_judge(comparison, event, own);

		if (change_is_real(&change) || is_wide(own, cells))
			add_change(out, NULL, page->positions[boxes->first_nodes.items[box]],
				   &change);
	}
	json_close(out, ']');
}

static void add_event(const struct page *page, const struct comparison *comparison,
		      const struct boxes *boxes, const chosen_list *samples, uint32_t event,
		      struct json *out)
{
	const size_t width = comparison_width(comparison);
	const struct change total = comparison_judge_total(comparison, event);
	AUTO_FREE double *by_box = xcalloc(call_tree_size(&boxes->tree), width * sizeof(double));
	AUTO_FREE double *by_function = xcalloc(page->functions.count, width * sizeof(double));

	VECTOR_EACH(each, samples) {
		if (each->count->key.event != event)
			continue;
		const uint32_t box = boxes->of_node[each->count->key.node];

		comparison_count(comparison, each->profile, each->sample, by_box + box * width);
		comparison_count(comparison, each->profile, each->sample,
				 by_function + call_tree_node(&boxes->tree, box)->site * width);
	}
	sum_boxes(boxes, width, by_box);
	json_open(out, NULL, '{');
	add_change(out, "total", 0, &total);
	add_functions(page, comparison, event, by_function, out);
	add_boxes(page, comparison, boxes, event, by_box, out);
	json_close(out, '}');
}

static void add_verdicts(const struct page *page, const struct comparison *comparison,
			 const struct boxes *boxes, const char *term, const chosen_list *samples,
			 struct json *out)
{
	const struct finding verdict = comparison_verdict(comparison);
	AUTO(text_list_free) text_list answer = { 0 };

	answer_list(comparison, &answer);
	json_open(out, NULL, '{');
	json_name(out, "term", term);
	page_add_texts(out, "answer", &answer);
	if (verdict.change.verdict != VERDICT_NONE) {
		json_open(out, "whole", '{');
		add_change(out, "change", 0, &verdict.change);
		json_name(out, "measure", answer_measure(comparison, verdict.event));
		json_count(out, "is_time", verdict.is_time);
		json_close(out, '}');
	}
	json_open(out, "events", '[');
	for (uint32_t event = 0; event < page->after.events.count; event++)
		add_event(page, comparison, boxes, samples, event, out);
	json_close(out, ']');
	json_close(out, '}');
}

static void add_verdicts_on_all(const struct page *page, const struct boxes *boxes,
				struct json *out)
{
	const struct spec everything = { 0 };
	AUTO_VECTOR chosen_list samples = { 0 };

	choose(&page->before, &everything, &samples);
	choose(&page->after, &everything, &samples);
	add_verdicts(page, page->report->comparison, boxes, "", &samples, out);
}

/* Appends nothing if the verdicts might not be those that pcreport gives under the term. */
static void add_verdicts_under(const struct page *page, const struct boxes *boxes, char *term,
			       struct json *out)
{
	const struct comparison *comparison = page->report->comparison;
	const size_t width = comparison_width(comparison);
	AUTO(spec_pair_free) struct spec_pair specs;
	AUTO_VECTOR chosen_list samples = { 0 };
	struct error ignored;

	if (!spec_pair_parse(&specs, &term, 1, 0, &ignored) ||
	    !choose(&page->before, &specs.after, &samples) ||
	    !choose(&page->after, &specs.after, &samples))
		return;
	AUTO_FREE double *wholes = xcalloc(page->after.events.count + 1, width * sizeof(double));

	VECTOR_EACH(each, &samples)
		comparison_count(comparison, each->profile, each->sample,
				 wholes + each->count->key.event * width);
	const struct comparison part = comparison_of_part(comparison, wholes);

	add_verdicts(page, &part, boxes, term, &samples, out);
}

/* What the page needs to put a side's samples on the basis, under a filter that has no verdicts. */
static void add_side(const struct page_side *side, const char *key, struct json *out)
{
	const struct profile *profile = side->profile;
	const struct comparison *comparison = side->page->report->comparison;
	const struct comparison_side *compared =
		&comparison->sides[comparison_side_of(comparison, profile)];

	json_open(out, key, '{');
	json_count(out, "repeats", compared->is_repeated ? compared->runs.count : 0);
	page_add_real(out, "seconds", compared->seconds);
	json_open(out, "scales", '[');
	VECTOR_EACH(event, &side->events)
		page_add_real(out, NULL,
			      event->own == TALLY_NONE ? 1
						       : profile->events.items[event->own].scale *
								 compared->gaps[event->own].scale);
	json_close(out, ']');
	page_add_slices_json(side, "slices", out);
	json_close(out, '}');
}

void page_add_comparison_json(const struct page *page, const char *key, struct json *out)
{
	const struct comparison *comparison = page->report->comparison;
	AUTO(boxes_free) struct boxes boxes = { 0 };
	AUTO(text_list_free) text_list terms = { 0 };

	find_boxes(&boxes, page);
	page_list_terms(page, &terms);
	json_open(out, key, '{');
	json_name(out, "basis", basis_names[comparison->basis]);
	json_count(out, "basis_was_asked", comparison->basis_was_asked);
	json_open(out, "is_time", '[');
	for (uint32_t event = 0; event < page->after.events.count; event++)
		json_count(out, NULL, comparison_is_time(comparison, event));
	json_close(out, ']');
	add_side(&page->before, "before", out);
	add_side(&page->after, "after", out);
	json_open(out, "verdicts", '[');
	add_verdicts_on_all(page, &boxes, out);
	VECTOR_EACH(term, &terms)
		add_verdicts_under(page, &boxes, *term, out);
	json_close(out, ']');
	json_close(out, '}');
}
