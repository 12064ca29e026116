/*
 * -c: each function with its callers and callees. Every call in a stack is counted twice: among the
 * callees of the function that made it, and among the callers of the one that it reached.
 */
#include "report/stacks/like_stacks.h"
#include "report/table/grouping.h"
#include "report/views/view.h"

/* Stacks repeat, so the rows of a function, and of a call, are looked up once. */
struct node {
	struct node_key {
		uint32_t function, application, part;
	} key;
	uint32_t row, self, inclusive;
	/* The arc to the callee that it last had, which is mostly the next one too. */
	uint32_t last_callee, last_arc;
	size_t last_stack; /* in which it was counted, so that recursion costs little */
};

struct arc {
	struct arc_key {
		uint32_t caller, callee; /* nodes */
	} key;
	uint32_t among_callers, among_callees;
	size_t last_stack;
};

struct graph {
	struct grouper *grouper;
	struct table nodes, arcs;
	size_t stack;           /* the number of the one in hand, from 1 */
	number_list last_nodes; /* by function: the node that it last had, plus one */
};

/* The row for `function` among the callers or callees of `parent`. TALLY_NONE is a cut. */
static uint32_t find_relative(struct grouper *grouper, uint32_t parent, enum row_role role,
			      uint32_t function)
{
	struct row_key key = function == TALLY_NONE ? grouper_main_key(grouper)
						    : grouper_symbol_key(grouper, function);

	if (function == TALLY_NONE) {
		key.image = key.application =
			listing_row(grouper->listing, parent)->key.application;
		key.symbol = pool_intern(&grouper->listing->report->profile->tally.strings,
					 TRUNCATED_FRAME);
	}
	key.parent = parent;
	key.role = role;
	return grouper_row(
		grouper, &key, function,
		grouper_sum(grouper, parent, role == ROW_CALLER ? ROW_CALLERS : ROW_CALLEES));
}

static uint32_t intern_node(struct graph *graph, const struct node_key *identity)
{
	bool added;
	const uint32_t number = table_intern(&graph->nodes, identity, &added);

	if (added) {
		const struct row_key key = grouper_symbol_key(graph->grouper, identity->function);
		struct node *node = table_at(&graph->nodes, number);

		node->row = grouper_row(graph->grouper, &key, identity->function, TALLY_NONE);
		node->self = find_relative(graph->grouper, node->row, ROW_SELF, identity->function);
		node->inclusive = grouper_sum(graph->grouper, node->row, ROW_INCLUSIVE);
		node->last_callee = TALLY_NONE;
		listing_row(graph->grouper->listing, node->row)->self = node->self;
		listing_row(graph->grouper->listing, node->row)->inclusive = node->inclusive;
	}
	return number;
}

static uint32_t find_node(struct graph *graph, uint32_t function)
{
	const struct node_key identity = { function, graph->grouper->sample->application,
					   graph->grouper->part };

	while (graph->last_nodes.count <= function)
		VECTOR_PUSH(&graph->last_nodes, 0);
	uint32_t *last = &graph->last_nodes.items[function];

	if (!*last || memcmp(table_at(&graph->nodes, *last - 1), &identity, sizeof identity) != 0)
		*last = intern_node(graph, &identity) + 1;
	return *last - 1;
}

static uint32_t intern_arc(struct graph *graph, uint32_t caller, uint32_t callee)
{
	bool added;
	const uint32_t number =
		table_intern(&graph->arcs, &(struct arc_key){ caller, callee }, &added);

	if (added) {
		const struct node *from = table_at(&graph->nodes, caller);
		const struct node *to = table_at(&graph->nodes, callee);
		struct arc *arc = table_at(&graph->arcs, number);

		arc->among_callers =
			find_relative(graph->grouper, to->row, ROW_CALLER, from->key.function);
		arc->among_callees =
			find_relative(graph->grouper, from->row, ROW_CALLEE, to->key.function);
	}
	return number;
}

static void count_call(struct graph *graph, uint32_t caller, uint32_t callee)
{
	struct node *from = table_at(&graph->nodes, caller);

	if (from->last_callee != callee) {
		from->last_callee = callee;
		from->last_arc = intern_arc(graph, caller, callee);
	}
	struct arc *arc = table_at(&graph->arcs, from->last_arc);

	if (arc->last_stack == graph->stack)
		return;
	arc->last_stack = graph->stack;
	grouper_count_once(graph->grouper, arc->among_callers);
	grouper_count_once(graph->grouper, arc->among_callees);
}

static void count_stack(struct graph *graph, frame_list *frames)
{
	struct grouper *grouper = graph->grouper;
	const bool is_whole = grouper_stack(grouper, frames);
	uint32_t callee = TALLY_NONE, row = TALLY_NONE;

	graph->stack++;
	VECTOR_EACH(frame, frames) {
		const uint32_t caller = find_node(graph, frame->function);
		struct node *node = table_at(&graph->nodes, caller);

		row = node->row;
		if (node->last_stack != graph->stack) {
			node->last_stack = graph->stack;
			grouper_count_once(grouper, node->inclusive);
			if (callee == TALLY_NONE || grouper->listing->report->options->inclusive)
				grouper_count_once(grouper, row);
		}
		if (callee == TALLY_NONE)
			grouper_count_once(grouper, node->self);
		else
			count_call(graph, caller, callee);
		callee = caller;
	}
	if (!is_whole)
		grouper_count_once(grouper, find_relative(grouper, row, ROW_CALLER, TALLY_NONE));
}

static void count_samples(struct grouper *grouper)
{
	struct graph graph = { .grouper = grouper,
			       .nodes = TABLE_OF(struct node),
			       .arcs = TABLE_OF(struct arc) };
	AUTO_VECTOR frame_list frames = { 0 };
	AUTO_VECTOR sample_list merged = { 0 };
	const sample_list *samples = grouper->samples;

	/* A comparison measures noise, for which it needs each sample. */
	if (!grouper->listing->report->comparison) {
		like_stacks_merge(grouper->profile, &merged);
		grouper->samples = &merged;
	}
	while (grouper_next(grouper))
		count_stack(&graph, &frames);
	grouper->samples = samples;
	table_free(&graph.nodes);
	table_free(&graph.arcs);
	VECTOR_FREE(&graph.last_nodes);
}

const struct view call_graph_view = {
	.option = { 'c', "callgraph", NULL, "list symbols with their callers and callees" },
	.reads = { .samples = true, .symbols = true, .stacks = true },
	.grouping = &(const struct grouping){ count_samples, .nests_calls = true },
	.lists_symbols = true,
	.write_text = listing_write_text,
	.write_records = listing_write_records,
	.add_stacks = sample_stacks_add,
};
