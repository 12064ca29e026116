/*
 * A large recording has a million nodes, of which a threshold keeps a few thousand, and a row costs
 * far more than a node. So the stacks of both sides first go into one call tree. Its weights tell
 * which nodes may reach the threshold, and only those become rows.
 *
 * The children of the tree's root are programs. With -i they have no rows of their own.
 */
#include "report/views/tree_rows.h"

#include "report/compare/matching.h"
#include "report/stacks/call_tree.h"
#include "report/table/grouping.h"

/* What the walk has in place of a function's number. */
#define FRAME_HIDDEN UINT32_MAX
#define FRAME_TRUNCATED (UINT32_MAX - 1)

/* The first sites name nothing. Each of the others is a number in the table of names. */
enum {
	SITE_ROOT,
	SITE_TRUNCATED,
	SITE_EXCLUDED,  /* the stacks that go on into a function that -e names */
	SITE_SEARCHING, /* the stacks that have not yet come to a function that -i names */
	FIRST_NAMED_SITE,
};

/* A function or, with no symbol, a program. */
struct name {
	struct name_key {
		const char *image, *symbol;
		uint64_t twin;
	} key;
	uint32_t functions[SIDE_COUNT];
};

struct function_facts {
	uint32_t site; /* SITE_ROOT until the function is first met */
	bool is_wanted, is_excluded, is_inlined_on_other_side;
};

struct node_facts {
	uint64_t weights[SIDE_COUNT]; /* of the first event, with all that is beneath it */
	uint32_t listed; /* the nearest node that gets a row, from it upwards; or CALL_ROOT */
	uint32_t row;    /* plus one; 0 until it has one */
};

struct builder {
	struct listing listing; /* it comes first, so that the grouper leads back here */
	const struct report *report;
	bool from_top;
	struct call_tree tree;
	struct table names;
	struct node_facts *nodes;
	uint32_t *ends[SIDE_COUNT]; /* for each sample, the node in which its stack ends */

	/* The side that is being walked. */
	enum side_index side;
	struct profile *profile;
	VECTOR(struct function_facts) functions;
};

static void builder_free(struct builder *builder)
{
	call_tree_free(&builder->tree);
	table_free(&builder->names);
	free(builder->nodes);
	free(builder->ends[OLD_SIDE]);
	free(builder->ends[NEW_SIDE]);
	VECTOR_FREE(&builder->functions);
}

static const char *path_of(const struct builder *builder, uint32_t image)
{
	const struct comparison *comparison = builder->report->comparison;

	return comparison ? matching_image(comparison, builder->profile, image)
			  : profile_image_path(builder->profile, image);
}

static uint32_t site_of_name(struct builder *builder, struct name_key key, uint32_t function)
{
	const uint32_t number = table_intern(&builder->names, &key, NULL);

	((struct name *)table_at(&builder->names, number))->functions[builder->side] = function;
	return FIRST_NAMED_SITE + number;
}

/* With --merge=lib a function is under its own image, so -i finds it once for all programs. */
static uint32_t site_of_program(void *context, uint32_t image)
{
	struct builder *builder = context;
	const bool is_merged =
		!builder->from_top && builder->report->options->settings.merge & MERGE_LIBRARY;

	return site_of_name(
		builder, (struct name_key){ .image = is_merged ? NULL : path_of(builder, image) },
		TALLY_NONE);
}

static struct function_facts learn_function(struct builder *builder, uint32_t function)
{
	const struct comparison *comparison = builder->report->comparison;
	struct profile *profile = builder->profile;
	const struct profile_function_key identity = profile_function(profile, function)->key;
	struct name_key key = { path_of(builder, identity.image), identity.symbol, identity.twin };

	if (comparison) {
		key.symbol = matching_function(comparison, profile, function);
		key.twin = 0;
	}
	return (struct function_facts){
		.site = site_of_name(builder, key, function),
		.is_wanted = profile_wants_function(profile, function),
		.is_excluded = profile_excludes_function(profile, function),
		.is_inlined_on_other_side =
			comparison && matching_is_inlined(comparison, profile, function),
	};
}

/* A comparison leaves out the same frames as grouper_stack does. */
static uint32_t function_of_frame(void *context, const struct profile_frame *frame)
{
	struct builder *builder = context;

	if (frame->inlined && builder->report->before)
		return FRAME_HIDDEN;
	while (builder->functions.count <= frame->function)
		VECTOR_PUSH(&builder->functions, { 0 });
	if (builder->functions.items[frame->function].site == SITE_ROOT)
		builder->functions.items[frame->function] =
			learn_function(builder, frame->function);
	return frame->function;
}

static uint32_t enter_frame(void *context, uint32_t parent, uint32_t function)
{
	struct builder *builder = context;
	struct call_tree *tree = &builder->tree;
	const struct call_node above = *call_tree_node(tree, parent);

	if (function == FRAME_TRUNCATED)
		return builder->from_top ? call_tree_child(tree, parent, SITE_TRUNCATED) : parent;
	if (function == FRAME_HIDDEN || above.site == SITE_EXCLUDED)
		return parent;
	const struct function_facts *facts = &builder->functions.items[function];
	const bool is_outermost = above.parent == CALL_ROOT || above.site == SITE_TRUNCATED;

	if (facts->is_inlined_on_other_side && !is_outermost)
		return parent;
	if (above.site == SITE_SEARCHING)
		return facts->is_wanted ? call_tree_child(tree, above.parent, facts->site) : parent;
	if (is_outermost && !builder->from_top && !facts->is_wanted)
		return call_tree_child(tree, parent, SITE_SEARCHING);
	return call_tree_child(tree, parent, facts->is_excluded ? SITE_EXCLUDED : facts->site);
}

static void add_stacks(struct builder *builder, enum side_index side, struct profile *profile)
{
	struct call_walk walk = { .tree = &builder->tree,
				  .profile = profile,
				  .site_of = function_of_frame,
				  .site_of_program = site_of_program,
				  .enter = enter_frame,
				  .context = builder,
				  .truncated_site = FRAME_TRUNCATED };
	uint32_t *end = builder->ends[side] = xcalloc(profile->samples.count + 1, sizeof *end);

	builder->side = side;
	builder->profile = profile;
	builder->functions.count = 0;
	call_walk_begin(&walk);
	VECTOR_EACH(sample, &profile->samples)
		*end++ = call_walk_add(&walk, call_walk_root(&walk, sample->application),
				       sample->leaf);
	call_walk_end(&walk);
}

static void add_weights(struct builder *builder, enum side_index side,
			const struct profile *profile)
{
	const uint32_t *events =
		side == OLD_SIDE ? builder->report->comparison->sides[OLD_SIDE].events : NULL;
	const uint32_t *end = builder->ends[side];
	struct node_facts *nodes = builder->nodes;

	VECTOR_EACH(sample, &profile->samples) {
		if (!(events ? events[sample->event] : sample->event))
			nodes[*end].weights[side] += sample->weight;
		end++;
	}
	for (uint32_t node = call_tree_size(&builder->tree) - 1; node > CALL_ROOT; node--)
		nodes[call_tree_node(&builder->tree, node)->parent].weights[side] +=
			nodes[node].weights[side];
}

static bool is_part_of_report(const struct builder *builder, uint32_t node)
{
	const struct call_node *entry = call_tree_node(&builder->tree, node);

	return entry->site != SITE_EXCLUDED && entry->site != SITE_SEARCHING &&
	       (builder->from_top || entry->parent != CALL_ROOT);
}

/* It errs on the side of a row, since the exact cut is made among the rows. */
static bool may_reach_threshold(const struct builder *builder, uint32_t node)
{
	const double least = 0.99 * builder->report->options->settings.threshold / 100;

	for (size_t side = 0; side < SIDE_COUNT; side++)
		if (builder->ends[side] &&
		    (double)builder->nodes[node].weights[side] >=
			    least * (double)builder->nodes[CALL_ROOT].weights[side])
			return true;
	return false;
}

/* Returns whether any node is part of the report, however light. */
static bool choose_nodes(struct builder *builder)
{
	bool has_nodes = false;

	for (uint32_t node = CALL_ROOT + 1; node < call_tree_size(&builder->tree); node++) {
		const uint32_t parent = call_tree_node(&builder->tree, node)->parent;
		const bool is_part = is_part_of_report(builder, node);

		has_nodes |= is_part;
		builder->nodes[node].listed = is_part && may_reach_threshold(builder, node)
						      ? node
						      : builder->nodes[parent].listed;
	}
	return has_nodes;
}

static uint32_t add_row(const struct builder *builder, struct grouper *grouper, uint32_t site,
			uint32_t parent_row)
{
	uint32_t function = TALLY_NONE;

	if (site != SITE_TRUNCATED)
		function = ((const struct name *)table_at(&builder->names, site - FIRST_NAMED_SITE))
				   ->functions[builder->side];
	struct row_key key = function == TALLY_NONE ? grouper_main_key(grouper)
						    : grouper_symbol_key(grouper, function);

	if (site == SITE_TRUNCATED)
		key.symbol = pool_intern(&builder->report->profile->tally.strings, TRUNCATED_FRAME);
	key.parent = parent_row;
	key.role = ROW_INCLUSIVE;
	return grouper_row(grouper, &key, function, TALLY_NONE);
}

/* Counts the sample in a listed node and all above it. It recurses as deep as the stack is. */
static uint32_t count_upwards(struct builder *builder, struct grouper *grouper, uint32_t node)
{
	if (node == CALL_ROOT)
		return TALLY_NONE;
	const struct call_node *entry = call_tree_node(&builder->tree, node);
	const uint32_t above =
		count_upwards(builder, grouper, builder->nodes[entry->parent].listed);
	uint32_t *row = &builder->nodes[node].row;

	if (!*row)
		*row = add_row(builder, grouper, entry->site, above) + 1;
	return grouper_count(grouper, *row - 1);
}

static void count_samples(struct grouper *grouper)
{
	struct builder *builder = (struct builder *)grouper->listing;

	builder->side = grouper->profile == builder->report->profile ? NEW_SIDE : OLD_SIDE;
	while (grouper_next(grouper)) {
		const uint32_t end = builder->ends[builder->side][grouper->sample -
								  grouper->profile->samples.items];
		const uint32_t row = count_upwards(builder, grouper, builder->nodes[end].listed);

		if (builder->nodes[end].listed != end)
			continue;
		const uint32_t self = grouper_count(grouper, grouper_sum(grouper, row, ROW_SELF));

		listing_row(grouper->listing, row)->self = self;
	}
}

const struct grouping tree_grouping = { .count_samples = count_samples };

bool tree_rows_build(struct listing *listing, const struct report *report)
{
	AUTO(builder_free)
	struct builder builder = { .report = report,
				   .from_top = !report->options->settings.included_symbols.count,
				   .names = TABLE_OF(struct name) };

	call_tree_init(&builder.tree);
	add_stacks(&builder, NEW_SIDE, report->profile);
	if (report->before)
		add_stacks(&builder, OLD_SIDE, report->before);
	builder.nodes = xcalloc(call_tree_size(&builder.tree), sizeof *builder.nodes);
	add_weights(&builder, NEW_SIDE, report->profile);
	if (report->before)
		add_weights(&builder, OLD_SIDE, report->before);
	const bool has_nodes = choose_nodes(&builder);

	listing_build(&builder.listing, report, false);
	*listing = builder.listing;
	return has_nodes;
}
