/*
 * The verdicts of a comparison, so that the page judges nothing itself: on the whole, on each
 * function's own cost, and on each box of the flame graph. A box is a path of functions that are
 * not inlined, and may stand for several of the page's nodes.
 */
#include <math.h>

#include "report/compare/answer.h"
#include "report/formats/html/page.h"

/* Smaller boxes are left out unless they have changed. There may be a million. */
#define LEAST_BOX_SHARE 0.001

struct boxes {
	struct call_tree tree; /* its sites are the page's functions */
	uint32_t *of_node;
	number_list first_nodes;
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

static void add_real(struct json *out, const char *key, double value)
{
	if (isfinite(value))
		buffer_printf(json_next(out, key), "%.6g", value);
	else
		buffer_add_text(json_next(out, key), "null");
}

static void add_change(struct json *out, const char *key, uint32_t id, const struct change *change)
{
	json_open(out, key, '{');
	json_count(out, "id", id);
	json_name(out, "verdict", verdict_name(change->verdict) ?: "");
	add_real(out, "before_value", change->before);
	add_real(out, "after_value", change->after);
	add_real(out, "change_percent", change->percent);
	add_real(out, "change_low", change->low);
	add_real(out, "change_high", change->high);
	json_close(out, '}');
}

static void count_side(const struct page_side *side, const struct boxes *boxes, uint32_t event,
		       double *by_box, double *by_function)
{
	const struct comparison *comparison = side->page->report->comparison;
	const size_t width = comparison_width(comparison);

	for (size_t i = 0; i < side->profile->samples.count; i++) {
		const struct profile_sample *sample = &side->profile->samples.items[i];

		if (sample->event != side->events.items[event].own)
			continue;
		const struct page_count *count = table_at(&side->counts, side->sample_counts[i]);
		const uint32_t box = boxes->of_node[count->key.node];

		comparison_count(comparison, side->profile, sample, by_box + box * width);
		comparison_count(comparison, side->profile, sample,
				 by_function + call_tree_node(&boxes->tree, box)->site * width);
	}
}

static void add_functions(const struct page *page, uint32_t event, const double *cells,
			  struct json *out)
{
	const struct comparison *comparison = page->report->comparison;

	json_open(out, "functions", '[');
	for (uint32_t id = 0; id < page->functions.count; id++) {
		const double *own = cells + id * comparison_width(comparison);

		if (own[OLD_SIDE] + own[NEW_SIDE] <= 0)
			continue;
		const struct change change = comparison_judge(comparison, event, own);

		add_change(out, NULL, id, &change);
	}
	json_close(out, ']');
}

/* Turns each box's own cells into those of all that it calls. A box goes by one of its nodes. */
static void add_boxes(const struct page *page, const struct boxes *boxes, uint32_t event,
		      double *cells, struct json *out)
{
	const struct comparison *comparison = page->report->comparison;
	const size_t width = comparison_width(comparison);

	for (uint32_t box = call_tree_size(&boxes->tree) - 1; box > CALL_ROOT; box--)
		for (size_t i = 0; i < width; i++)
			cells[call_tree_node(&boxes->tree, box)->parent * width + i] +=
				cells[box * width + i];
	json_open(out, "boxes", '[');
	for (uint32_t box = 0; box < call_tree_size(&boxes->tree); box++) {
		const double *own = cells + box * width;
		const struct change change = comparison_judge(comparison, event, own);

		if (change_is_real(&change) || own[OLD_SIDE] > LEAST_BOX_SHARE * cells[OLD_SIDE] ||
		    own[NEW_SIDE] > LEAST_BOX_SHARE * cells[NEW_SIDE])
			add_change(out, NULL, page->positions[boxes->first_nodes.items[box]],
				   &change);
	}
	json_close(out, ']');
}

static void add_event(const struct page *page, const struct boxes *boxes, uint32_t event,
		      struct json *out)
{
	const struct comparison *comparison = page->report->comparison;
	const size_t size = comparison_width(comparison) * sizeof(double);
	const struct change total = comparison_judge_total(comparison, event);
	AUTO_FREE double *by_box = xcalloc(call_tree_size(&boxes->tree), size);
	AUTO_FREE double *by_function = xcalloc(page->functions.count, size);

	count_side(&page->before, boxes, event, by_box, by_function);
	count_side(&page->after, boxes, event, by_box, by_function);
	json_open(out, NULL, '{');
	json_count(out, "is_time", comparison_is_time(comparison, event));
	add_change(out, "total", 0, &total);
	add_functions(page, event, by_function, out);
	add_boxes(page, boxes, event, by_box, out);
	json_close(out, '}');
}

void page_add_comparison_json(const struct page *page, const char *key, struct json *out)
{
	const struct comparison *comparison = page->report->comparison;
	AUTO(boxes_free) struct boxes boxes = { 0 };
	AUTO(text_list_free) text_list answer = { 0 };

	find_boxes(&boxes, page);
	answer_list(comparison, &answer);
	json_open(out, key, '{');
	json_name(out, "basis", basis_names[comparison->basis]);
	json_open(out, "answer", '[');
	VECTOR_EACH(line, &answer)
		json_name(out, NULL, *line);
	json_close(out, ']');
	json_open(out, "events", '[');
	for (uint32_t event = 0; event < page->after.events.count; event++)
		add_event(page, &boxes, event, out);
	json_close(out, ']');
	json_close(out, '}');
}
