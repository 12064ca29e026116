/* Which rows each sample counts in, for every view. */
#include "report/compare/compare.h"
#include "report/table/listing.h"

/* One profile on its way into a listing. */
struct side {
	struct listing *listing;
	struct profile *profile;
	struct pool *pool;  /* that of the listing's strings, if it is not this profile's */
	const char **paths; /* likewise, for each image */
	uint32_t *slots;    /* for each event, its place in a row's amounts, or TALLY_NONE */
	const struct table *lineless; /* paths of images to compare without their lines */
	struct table nodes, arcs;
	number_list last_nodes; /* by function: the node that it last had, plus one */
	frame_list frames;
	bool warned;

	/* The sample in hand. */
	const struct profile_sample *sample;
	struct profile_part part;
	size_t slot, serial;
};

/* Stacks repeat, so the rows of a function, and of a call, are looked up once. */
struct node {
	struct node_key {
		uint32_t function, application;
		struct profile_part part;
	} key;
	uint32_t row, self, inclusive;
	/* The arc to the callee that it last had, which is mostly the next one too. */
	uint32_t last_callee, last_arc;
};

struct arc {
	struct arc_key {
		uint32_t caller, callee; /* nodes */
	} key;
	uint32_t among_callers, among_callees;
};

static const char *path_of(const struct side *side, uint32_t image)
{
	return side->paths ? side->paths[image] : profile_image_path(side->profile, image);
}

static const char *shared_text(const struct side *side, const char *text)
{
	return side->pool && text ? pool_intern(side->pool, text) : text;
}

static uint32_t find_row(struct side *side, const struct row_key *key, uint32_t function,
			 uint32_t base)
{
	struct listing *listing = side->listing;
	const size_t width = listing_width(listing);
	bool added;
	const uint32_t number = table_intern(&listing->rows, key, &added);

	if (added) {
		struct row *row = listing_row(listing, number);

		row->profile = side->profile;
		row->function = function;
		row->base = base;
		row->self = row->inclusive = TALLY_NONE;
		VECTOR_SPLICE(&listing->amounts, number * width, 0, width);
		memset(listing_amounts(listing, number), 0, width * sizeof(struct amount));
	}
	return number;
}

static uint32_t find_sum(struct side *side, uint32_t parent, enum row_role role)
{
	const struct row_key key = { .part = side->part, .parent = parent, .role = role };

	return find_row(side, &key, TALLY_NONE, TALLY_NONE);
}

static void add_amount(const struct side *side, struct amount *amounts)
{
	amounts[side->slot].samples += side->sample->samples;
	amounts[side->slot].weight += side->sample->weight;
	amounts[side->slot].period += side->sample->period;
}

static uint32_t count_in(const struct side *side, uint32_t row)
{
	add_amount(side, listing_amounts(side->listing, row));
	return row;
}

static struct row_key main_key(const struct side *side)
{
	return (struct row_key){
		.application = path_of(side, side->sample->application),
		.part = side->part,
		.parent = TALLY_NONE,
	};
}

/* Only names carry over from one build to the next, so a comparison goes by them alone. */
static struct row_key symbol_key(const struct side *side, uint32_t function)
{
	const struct profile_function_key *identity =
		&profile_function(side->profile, function)->key;
	struct row_key key = main_key(side);

	key.image = path_of(side, identity->image);
	key.symbol = shared_text(side, identity->symbol);
	/* A caller's image is not the sample's. */
	if (side->profile->request.settings->merge & MERGE_LIBRARY)
		key.application = key.image;
	if (side->listing->report->before)
		return key;
	key.twin = identity->twin;
	if (side->listing->report->options->show_address)
		key.build = identity->image;
	return key;
}

static void group_by_image(struct side *side)
{
	struct row_key key = main_key(side);

	key.parent = count_in(side, find_row(side, &key, TALLY_NONE, TALLY_NONE));
	key.role = ROW_IMAGE;
	key.image = path_of(side, side->sample->leaf.image);
	count_in(side, find_row(side, &key, TALLY_NONE, key.parent));
}

static void group_by_symbol(struct side *side)
{
	const uint32_t function = side->sample->function;
	struct row_key key = symbol_key(side, function);

	key.parent = count_in(side, find_row(side, &key, function, TALLY_NONE));
	if (!side->listing->report->options->details)
		return;
	key.role = ROW_ADDRESS;
	key.offset = side->sample->leaf.offset - profile_function(side->profile, function)->offset;
	count_in(side, find_row(side, &key, function, key.parent));
}

static void group_by_source(struct side *side)
{
	const struct tally_frame *leaf = &side->sample->leaf;
	struct source_line source = profile_source_at(side->profile, leaf->image, leaf->offset);
	const bool by_line = side->listing->report->options->view == VIEW_LINES;
	struct row_key key = by_line ? symbol_key(side, side->sample->function) : main_key(side);

	key.application = NULL;
	key.image = path_of(side, leaf->image);
	if (source.file && table_find(side->lineless, &key.image)) {
		source = (struct source_line){ 0 };
		if (!side->warned)
			profile_warn(side->listing->report->profile,
				     "an image whose lines are known for only one of its builds is "
				     "compared without them");
		side->warned = true;
	}
	key.file = shared_text(side, source.file);
	key.line = by_line ? source.line : 0;
	count_in(side,
		 find_row(side, &key, by_line ? side->sample->function : TALLY_NONE, TALLY_NONE));
}

/* Counts the sample in the row and in its base, unless this stack has been there before. */
static void count_once(const struct side *side, uint32_t number)
{
	struct row *row = listing_row(side->listing, number);

	if (row->last_sample == side->serial)
		return;
	row->last_sample = side->serial;
	count_in(side, number);
	if (row->base != TALLY_NONE)
		count_in(side, row->base);
}

/* The row for `function` among the callers or callees of `parent`. TALLY_NONE is a cut. */
static uint32_t find_relative(struct side *side, uint32_t parent, enum row_role role,
			      uint32_t function)
{
	struct row_key key = function == TALLY_NONE ? main_key(side) : symbol_key(side, function);

	if (function == TALLY_NONE) {
		key.image = key.application = listing_row(side->listing, parent)->key.application;
		key.symbol = pool_intern(&side->listing->report->profile->tally.strings,
					 TRUNCATED_FRAME);
	}
	key.parent = parent;
	key.role = role;
	return find_row(side, &key, function,
			find_sum(side, parent, role == ROW_CALLER ? ROW_CALLERS : ROW_CALLEES));
}

static uint32_t intern_node(struct side *side, const struct node_key *identity)
{
	bool added;
	const uint32_t number = table_intern(&side->nodes, identity, &added);

	if (added) {
		const struct row_key key = symbol_key(side, identity->function);
		struct node *node = table_at(&side->nodes, number);

		node->row = find_row(side, &key, identity->function, TALLY_NONE);
		node->self = find_relative(side, node->row, ROW_SELF, identity->function);
		node->inclusive = find_sum(side, node->row, ROW_INCLUSIVE);
		node->last_callee = TALLY_NONE;
		listing_row(side->listing, node->row)->self = node->self;
		listing_row(side->listing, node->row)->inclusive = node->inclusive;
	}
	return number;
}

static uint32_t find_node(struct side *side, uint32_t function)
{
	const struct node_key identity = { function, side->sample->application, side->part };

	while (side->last_nodes.count <= function)
		VECTOR_PUSH(&side->last_nodes, 0);
	uint32_t *last = &side->last_nodes.items[function];

	if (!*last || memcmp(table_at(&side->nodes, *last - 1), &identity, sizeof identity) != 0)
		*last = intern_node(side, &identity) + 1;
	return *last - 1;
}

static uint32_t intern_arc(struct side *side, uint32_t caller, uint32_t callee)
{
	bool added;
	const uint32_t number =
		table_intern(&side->arcs, &(struct arc_key){ caller, callee }, &added);

	if (added) {
		const struct node *from = table_at(&side->nodes, caller);
		const struct node *to = table_at(&side->nodes, callee);
		struct arc *arc = table_at(&side->arcs, number);

		arc->among_callers = find_relative(side, to->row, ROW_CALLER, from->key.function);
		arc->among_callees = find_relative(side, from->row, ROW_CALLEE, to->key.function);
	}
	return number;
}

static void count_call(struct side *side, uint32_t caller, uint32_t callee)
{
	struct node *from = table_at(&side->nodes, caller);

	if (from->last_callee != callee) {
		from->last_callee = callee;
		from->last_arc = intern_arc(side, caller, callee);
	}
	const struct arc *arc = table_at(&side->arcs, from->last_arc);

	count_once(side, arc->among_callers);
	count_once(side, arc->among_callees);
}

/* An old build's DWARF is usually gone, and the sides of a comparison must have like frames. */
static bool is_shown(const struct side *side, const struct profile_frame *frame)
{
	return !frame->inlined || !side->listing->report->before;
}

static void group_by_frame(struct side *side)
{
	profile_stack(side->profile, side->sample->leaf, &side->frames);
	VECTOR_EACH(frame, &side->frames) {
		if (!is_shown(side, frame))
			continue;
		const struct row_key key = symbol_key(side, frame->function);

		count_once(side, find_row(side, &key, frame->function, TALLY_NONE));
	}
}

static void group_by_call(struct side *side)
{
	const bool is_whole = profile_stack(side->profile, side->sample->leaf, &side->frames);
	uint32_t callee = TALLY_NONE, row = TALLY_NONE;

	VECTOR_EACH(frame, &side->frames) {
		if (!is_shown(side, frame))
			continue;
		const uint32_t caller = find_node(side, frame->function);
		const struct node *node = table_at(&side->nodes, caller);

		row = node->row;
		count_once(side, node->inclusive);
		if (callee == TALLY_NONE || side->listing->report->options->inclusive)
			count_once(side, row);
		if (callee == TALLY_NONE)
			count_once(side, node->self);
		else
			count_call(side, caller, callee);
		callee = caller;
	}
	if (!is_whole)
		count_once(side, find_relative(side, row, ROW_CALLER, TALLY_NONE));
}

typedef void grouper(struct side *side);

static grouper *grouper_for(const struct report_options *options)
{
	static grouper *const groupers[] = {
		[VIEW_SUMMARY] = group_by_image,   [VIEW_SYMBOLS] = group_by_symbol,
		[VIEW_CALL_GRAPH] = group_by_call, [VIEW_FILES] = group_by_source,
		[VIEW_LINES] = group_by_source,
	};

	return options->inclusive && options->view == VIEW_SYMBOLS ? group_by_frame
								   : groupers[options->view];
}

static void group_samples(struct side *side)
{
	struct listing *listing = side->listing;
	grouper *const group = grouper_for(listing->report->options);

	side->nodes = TABLE_OF(struct node);
	side->arcs = TABLE_OF(struct arc);
	VECTOR_EACH(sample, &side->profile->samples) {
		side->sample = sample;
		side->serial++;
		side->slot = listing->by_event ? sample->event : sample->column;
		side->slot = side->slots ? side->slots[sample->event] : side->slot;
		if (side->slot == TALLY_NONE)
			continue;
		side->part = listing->by_event ? profile_task_part(side->profile, sample->task)
					       : whole_profile;
		add_amount(side, listing->totals);
		if (memcmp(&side->part, &whole_profile, sizeof whole_profile) != 0)
			count_in(side, find_sum(side, TALLY_NONE, ROW_PART));
		group(side);
	}
	table_free(&side->nodes);
	table_free(&side->arcs);
	VECTOR_FREE(&side->last_nodes);
	VECTOR_FREE(&side->frames);
}

/* Lines that only one side can read would all pass for new, or for gone. */
static void find_lineless(const struct side *side, struct table *paths)
{
	VECTOR_EACH(sample, &side->profile->samples) {
		const char *path = path_of(side, sample->leaf.image);

		if (!profile_image_file(side->profile, sample->leaf.image))
			table_intern(paths, &path, NULL);
	}
}

static void group_both_sides(struct side *new_side, struct table *lineless)
{
	struct listing *listing = new_side->listing;
	struct profile *before = listing->report->before, *after = listing->report->profile;
	const enum view view = listing->report->options->view;
	AUTO_FREE const char **paths = compare_image_paths(before, after);
	AUTO_FREE uint32_t *slots = xcalloc(before->events.count + 1, sizeof *slots);
	struct side old_side = { .listing = listing,
				 .profile = before,
				 .pool = &after->tally.strings,
				 .paths = paths,
				 .slots = slots,
				 .lineless = lineless };

	memset(slots, 0xff, before->events.count * sizeof *slots);
	for (uint32_t event = (uint32_t)after->events.count; event--;) {
		const uint32_t old = compare_event(before, after, event);

		if (old != TALLY_NONE)
			slots[old] = (uint32_t)listing->column_count + event;
	}
	if (view == VIEW_FILES || view == VIEW_LINES) {
		find_lineless(new_side, lineless);
		find_lineless(&old_side, lineless);
	}
	group_samples(new_side);
	old_side.serial = new_side->serial;
	group_samples(&old_side);
}

void listing_group(struct listing *listing)
{
	AUTO(table_free) struct table lineless = TABLE_SET_OF(const char *);
	struct side side = { .listing = listing,
			     .profile = listing->report->profile,
			     .lineless = &lineless };

	if (listing->report->before)
		group_both_sides(&side, &lineless);
	else
		group_samples(&side);
}
