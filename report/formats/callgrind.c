/*
 * The callgrind format, for KCachegrind and callgrind_annotate.
 *
 * Readers take a function's inclusive cost to be the sum of the calls to it. Two things make that
 * exact: every stack hangs beneath its application, so that each of its functions is called; and a
 * call to a function that is already on the stack costs nothing, so that recursion counts once.
 */
#include "config.h"

#include <ctype.h>
#include <inttypes.h>

#include "report/formats/format.h"
#include "report/profile/escape.h"
#include "report/stacks/call_tree.h"
#include "report/stacks/stack_set.h"

#define UNKNOWN_NAME "???"

/* Names are written out once, and by their number thereafter. */
enum name_kind {
	NAME_OBJECT,
	NAME_FILE,
	NAME_FUNCTION,
	NAME_KINDS
};

struct routine {
	struct routine_key {
		const char *object, *file, *name;
	} key;
	uint32_t line;
	uint32_t active; /* how many times the stack being walked holds it */
};

struct site {
	const char *file;
	uint32_t routine, line;
};

/* A site's own samples, or those of its calls to one routine. */
struct cost {
	struct cost_key {
		uint32_t site, callee;
	} key;
	uint64_t values[];
};

struct graph {
	struct stack_set set;
	struct call_tree tree;
	struct table routines, sites, costs;
	struct table names[NAME_KINDS];
	struct buffer text;
};

static void graph_free(struct graph *graph)
{
	stack_set_free(&graph->set);
	call_tree_free(&graph->tree);
	table_free(&graph->routines);
	table_free(&graph->sites);
	table_free(&graph->costs);
	for (size_t kind = 0; kind < NAME_KINDS; kind++)
		table_free(&graph->names[kind]);
	buffer_free(&graph->text);
}

static const char *known_name(struct graph *graph, const char *name)
{
	return pool_intern(&graph->set.profile->tally.strings, name && *name ? name : UNKNOWN_NAME);
}

static uint32_t add_site(struct graph *graph, const char *object, const char *name,
			 struct source_line start, struct source_line here)
{
	const struct routine_key key = { known_name(graph, object), known_name(graph, start.file),
					 known_name(graph, name) };
	const struct site site = { here.file ? known_name(graph, here.file) : key.file,
				   table_intern(&graph->routines, &key, NULL), here.line };

	((struct routine *)table_at(&graph->routines, site.routine))->line = start.line;
	return table_intern(&graph->sites, &site, NULL);
}

static uint32_t add_label_site(struct graph *graph, const char *object, const char *label)
{
	const struct source_line nowhere = { 0 };

	return add_site(graph, object, label, nowhere, nowhere);
}

static uint32_t site_of_frame(void *context, const struct profile_frame *frame)
{
	struct graph *graph = context;
	struct profile *profile = graph->set.profile;

	return add_site(graph, profile_image_path(profile, frame->image),
			stack_function_name(profile, frame->function),
			profile_function_source(profile, frame->function), frame->source);
}

static uint32_t site_of_program(void *context, uint32_t image)
{
	struct graph *graph = context;
	const char *path = profile_image_path(graph->set.profile, image);
	AUTO_FREE char *label = xasprintf("[%s]", text_base_name(path));

	return add_label_site(graph, path, label);
}

static const struct site *site_at(const struct graph *graph, uint32_t site)
{
	return table_at(&graph->sites, site);
}

static struct routine *routine_of(const struct graph *graph, uint32_t site)
{
	return table_at(&graph->routines, site_at(graph, site)->routine);
}

static void add_values(const struct graph *graph, uint64_t *sums, const uint64_t *values)
{
	for (size_t i = 0; i < graph->set.measures.count; i++)
		sums[i] += values[i];
}

static uint64_t *cost_values(struct graph *graph, uint32_t site, uint32_t callee)
{
	struct cost *cost = table_upsert(&graph->costs, &(struct cost_key){ site, callee }, NULL);

	return cost->values;
}

/* Returns each stack's node. */
static uint32_t *grow_tree(struct graph *graph)
{
	const struct stack_set *set = &graph->set;
	uint32_t *leaves = xcalloc(set->stacks.count + 1, sizeof *leaves);
	AUTO(call_walk_end)
	struct call_walk walk = {
		.tree = &graph->tree,
		.profile = set->profile,
		.site_of = site_of_frame,
		.site_of_program = site_of_program,
		.context = graph,
		.truncated_site = add_label_site(graph, NULL, TRUNCATED_FRAME),
	};

	call_walk_begin(&walk);
	for (uint32_t stack = 0; stack < set->stacks.count; stack++) {
		const struct weighted_stack_key *key = stack_set_key(set, stack);

		leaves[stack] =
			call_walk_add(&walk, call_walk_root(&walk, key->application), key->leaf);
	}
	return leaves;
}

/* `totals` has each node's inclusive values. */
static void add_calls(struct graph *graph, const uint64_t *totals)
{
	AUTO_FREE uint32_t *order = call_tree_preorder(&graph->tree, NULL);
	uint32_t innermost = CALL_ROOT;

	for (uint32_t i = 1; i < call_tree_size(&graph->tree); i++) {
		const struct call_node *node = call_tree_node(&graph->tree, order[i]);

		while (innermost != node->parent) {
			const struct call_node *left = call_tree_node(&graph->tree, innermost);

			routine_of(graph, left->site)->active--;
			innermost = left->parent;
		}
		const bool recursive = routine_of(graph, node->site)->active++ > 0;

		innermost = order[i];
		if (node->parent == CALL_ROOT)
			continue;
		uint64_t *call =
			cost_values(graph, call_tree_node(&graph->tree, node->parent)->site,
				    site_at(graph, node->site)->routine);

		if (!recursive)
			add_values(graph, call, totals + order[i] * graph->set.measures.count);
	}
}

/* Returns each node's inclusive values; the root's, which come first, are the whole's. */
static uint64_t *add_costs(struct graph *graph)
{
	const size_t width = graph->set.measures.count;
	AUTO_FREE uint32_t *leaves = grow_tree(graph);
	uint64_t *totals = xcalloc(call_tree_size(&graph->tree), width * sizeof *totals);

	for (uint32_t stack = 0; stack < graph->set.stacks.count; stack++) {
		const uint64_t *values = stack_set_values(&graph->set, stack);
		const uint32_t site = call_tree_node(&graph->tree, leaves[stack])->site;

		add_values(graph, totals + leaves[stack] * width, values);
		add_values(graph, cost_values(graph, site, TALLY_NONE), values);
	}
	for (uint32_t node = call_tree_size(&graph->tree) - 1; node > CALL_ROOT; node--)
		add_values(graph, totals + call_tree_node(&graph->tree, node)->parent * width,
			   totals + node * width);
	add_calls(graph, totals);
	return totals;
}

static void print_name(struct graph *graph, const char *field, enum name_kind kind,
		       const char *name)
{
	bool added;

	buffer_printf(&graph->text, "%s=(%u)", field,
		      table_intern(&graph->names[kind], &name, &added) + 1);
	if (added) {
		/*
		 * callgrind_annotate cuts its working directory from the file of a function, but
		 * not from that of a call, and then counts the function twice. It cannot match this
		 * form.
		 */
		buffer_add_text(&graph->text, kind == NAME_FILE && *name == '/' ? " /." : " ");
		text_add_printable(&graph->text, name);
	}
	buffer_add_byte(&graph->text, '\n');
}

static void print_values(struct graph *graph, const uint64_t *values)
{
	for (size_t i = 0; i < graph->set.measures.count; i++)
		buffer_printf(&graph->text, " %" PRIu64, values[i]);
	buffer_add_byte(&graph->text, '\n');
}

/* An event's name must be one word, and unlike the others. */
static void print_events(struct graph *graph)
{
	AUTO(buffer_free) struct buffer line = { 0 };

	buffer_add_text(&line, " ");
	for (size_t i = 0; i < graph->set.measures.count; i++) {
		const char *name = graph->set.measures.items[i].name;
		AUTO_FREE char *word =
			xasprintf(" %s%s ", isalpha((uint8_t)*name) ? "" : "E", name);

		for (char *at = word + 1; at[1]; at++)
			*at = isalnum((uint8_t)*at) ? *at : '_';
		const bool taken = strstr(buffer_text(&line), word);

		buffer_add(&line, word + 1, strlen(word) - 2);
		if (taken)
			buffer_printf(&line, "_%zu", i + 1);
		buffer_add_byte(&line, ' ');
	}
	buffer_printf(&graph->text, "events:%.*s\n", (int)line.size - 1, buffer_text(&line));
}

static void print_header(struct graph *graph, const uint64_t *totals)
{
	const struct profile *profile = graph->set.profile;

	buffer_add_text(&graph->text,
			"# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\n");
	if (profile->runs.count) {
		const char *command = profile->tally.runs.items[profile->runs.items[0]].target;
		/* An export gets passed around, and arguments can hold secrets. */
		AUTO_FREE char *program = xstrndup(command, strcspn(command, " "));

		buffer_add_text(&graph->text, "cmd: ");
		text_add_printable(&graph->text, program);
		buffer_add_byte(&graph->text, '\n');
	}
	profile_add_preamble(profile, "desc: Profile: ", &graph->text);
	VECTOR_EACH(warning, &profile->warnings) {
		buffer_add_text(&graph->text, "desc: Warning: ");
		text_add_printable(&graph->text, *warning);
		buffer_add_byte(&graph->text, '\n');
	}
	buffer_add_text(&graph->text, "positions: line\n");
	print_events(graph);
	buffer_add_text(&graph->text, "summary:");
	print_values(graph, totals);
}

/* By routine, with the lines of its own file first: readers file its calls under that one. */
static int compare_costs(const void *left, const void *right, void *context)
{
	const struct graph *graph = context;
	const struct cost_key *a = *(const struct cost_key *const *)left;
	const struct cost_key *b = *(const struct cost_key *const *)right;
	const struct site *x = site_at(graph, a->site), *y = site_at(graph, b->site);
	const char *home = routine_of(graph, a->site)->key.file;

	if (x->routine != y->routine)
		return COMPARE(x->routine, y->routine);
	if (x->file != y->file)
		return x->file == home ? -1 : y->file == home ? 1 : strcmp(x->file, y->file);
	return x->line != y->line ? COMPARE(x->line, y->line) : COMPARE(a->callee, b->callee);
}

static void print_cost(struct graph *graph, const struct cost *cost, const struct site *previous)
{
	const struct site *site = site_at(graph, cost->key.site);
	const struct routine_key *routine = &routine_of(graph, cost->key.site)->key;
	const bool begins = !previous || previous->routine != site->routine;

	if (begins) {
		buffer_add_byte(&graph->text, '\n');
		print_name(graph, "ob", NAME_OBJECT, routine->object);
		print_name(graph, "fl", NAME_FILE, routine->file);
		print_name(graph, "fn", NAME_FUNCTION, routine->name);
	}
	if (site->file != (begins ? routine->file : previous->file))
		print_name(graph, "fi", NAME_FILE, site->file);
	if (cost->key.callee != TALLY_NONE) {
		const struct routine *callee = table_at(&graph->routines, cost->key.callee);

		print_name(graph, "cob", NAME_OBJECT, callee->key.object);
		print_name(graph, "cfi", NAME_FILE, callee->key.file);
		print_name(graph, "cfn", NAME_FUNCTION, callee->key.name);
		/* Sampling cannot count calls, but readers take a count of 0 for no call. */
		buffer_printf(&graph->text, "calls=1 %u\n", callee->line);
	}
	buffer_printf(&graph->text, "%u", site->line);
	print_values(graph, cost->values);
}

static void print_costs(struct graph *graph, FILE *out)
{
	const uint32_t count = graph->costs.count;
	AUTO_FREE const struct cost **costs = xcalloc(count + 1, sizeof *costs);

	for (uint32_t i = 0; i < count; i++)
		costs[i] = table_at(&graph->costs, i);
	qsort_r(costs, count, sizeof *costs, compare_costs, graph);
	for (uint32_t i = 0; i < count; i++) {
		print_cost(graph, costs[i], i ? site_at(graph, costs[i - 1]->key.site) : NULL);
		flush_buffer(&graph->text, out);
	}
}

static bool write_callgrind(const struct view *view, const struct report *report, FILE *out,
			    struct error *err)
{
	AUTO(graph_free)
	struct graph graph = { .routines = TABLE_OF(struct routine),
			       .sites = TABLE_SET_OF(struct site),
			       .costs = TABLE_OF(struct cost) };

	for (size_t kind = 0; kind < NAME_KINDS; kind++)
		graph.names[kind] = TABLE_SET_OF(const char *);
	call_tree_init(&graph.tree);
	stack_set_init(&graph.set, report->profile);
	if (!view->add_stacks(report, &graph.set, err))
		return false;
	graph.costs.entry_size += (uint32_t)(graph.set.measures.count * sizeof(uint64_t));
	AUTO_FREE uint64_t *totals = add_costs(&graph);

	print_header(&graph, totals);
	flush_buffer(&graph.text, out);
	print_costs(&graph, out);
	return true;
}

static bool accepts(const struct view *view, bool comparing)
{
	return view->add_stacks && view->grouping && !comparing;
}

const struct format callgrind_format = {
	.name = "callgrind",
	.write = write_callgrind,
	.accepts = accepts,
	.reads = { .stacks = true, .lines = true },
	.has_heading = true,
};
