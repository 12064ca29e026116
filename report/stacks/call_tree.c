#include "report/stacks/call_tree.h"

#include "lib/base/sort.h"
#include "report/profile/naming.h"

struct address {
	uint64_t offset, image;
};

/* The sites at one address, outermost first. There are none until it is resolved. */
struct place {
	size_t first, count;
};

/* Where a stored frame led, beneath one root. Nearly every frame is met beneath only one. */
struct reached {
	struct reached_key {
		uint32_t root, frame;
	} key;
	uint32_t node; /* never CALL_ROOT, which therefore means "not yet" */
};

struct sibling {
	uint64_t rank;
	uint32_t node;
};

typedef VECTOR(struct sibling) sibling_list;

struct later_child {
	struct later_child_key {
		uint32_t parent, site;
	} key;
	uint32_t node;
};

void call_tree_init(struct call_tree *tree)
{
	*tree = (struct call_tree){ .later_children = TABLE_OF(struct later_child) };
	VECTOR_PUSH(&tree->nodes, { .parent = TALLY_NONE });
}

void call_tree_free(struct call_tree *tree)
{
	VECTOR_FREE(&tree->nodes);
	table_free(&tree->later_children);
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t site)
{
	const uint32_t added = call_tree_size(tree);
	uint32_t *child = &tree->nodes.items[parent].first_child;

	if (*child && tree->nodes.items[*child].site != site) {
		struct later_child *later = table_upsert(
			&tree->later_children, &(struct later_child_key){ parent, site }, NULL);

		child = &later->node;
	}
	if (*child)
		return *child;
	*child = added;
	VECTOR_PUSH(&tree->nodes, { .parent = parent, .site = site });
	return added;
}

/* The nodes that are not only children, by rank and then by number. */
static void list_siblings(const struct call_tree *tree, const uint32_t *ranks,
			  const uint32_t *descendants, sibling_list *siblings)
{
	for (uint32_t node = 1; node < call_tree_size(tree); node++) {
		const struct call_node *entry = call_tree_node(tree, node);

		if (descendants[node] + 1 != descendants[entry->parent])
			VECTOR_PUSH(siblings, { ranks ? ranks[entry->site] : 0, node });
	}
	VECTOR_SORT_BY_KEY(siblings);
}

uint32_t *call_tree_preorder(const struct call_tree *tree, const uint32_t *ranks)
{
	const uint32_t count = call_tree_size(tree);
	AUTO_FREE uint32_t *descendants = xcalloc(count, sizeof *descendants);
	AUTO_FREE uint32_t *positions = xcalloc(count, sizeof *positions);
	AUTO_VECTOR sibling_list siblings = { 0 };
	uint32_t *order = xcalloc(count, sizeof *order), *placed = order;

	for (uint32_t node = count - 1; node > CALL_ROOT; node--)
		descendants[call_tree_node(tree, node)->parent] += descendants[node] + 1;
	list_siblings(tree, ranks, descendants, &siblings);
	/* First how many nodes lie between each and its parent, and then its distance from the
	 * root. */
	VECTOR_EACH(sibling, &siblings) {
		const uint32_t parent = call_tree_node(tree, sibling->node)->parent;

		positions[sibling->node] = placed[parent];
		placed[parent] += descendants[sibling->node] + 1;
	}
	order[0] = CALL_ROOT;
	for (uint32_t node = 1; node < count; node++) {
		positions[node] += positions[call_tree_node(tree, node)->parent] + 1;
		order[positions[node]] = node;
	}
	return order;
}

void call_walk_begin(struct call_walk *walk)
{
	walk->addresses = TABLE_SET_OF(struct address);
	walk->reached_again = TABLE_OF(struct reached);
	walk->first_reached = xcalloc(walk->profile->tally.frames.count, sizeof(struct reached));
	walk->roots = xcalloc(walk->profile->tally.images.count, sizeof *walk->roots);
}

void call_walk_end(struct call_walk *walk)
{
	if (walk->profile)
		sources_save(walk->profile);
	table_free(&walk->addresses);
	VECTOR_FREE(&walk->places);
	table_free(&walk->reached_again);
	free(walk->first_reached);
	free(walk->roots);
	VECTOR_FREE(&walk->sites);
	VECTOR_FREE(&walk->pending);
	VECTOR_FREE(&walk->frames);
}

uint32_t call_walk_root(struct call_walk *walk, uint32_t image)
{
	if (!walk->roots[image])
		walk->roots[image] = call_tree_child(walk->tree, CALL_ROOT,
						     walk->site_of_program(walk->context, image));
	return walk->roots[image];
}

static void resolve_place(struct call_walk *walk, const struct tally_frame *frame,
			  struct place *place)
{
	walk->frames.count = 0;
	if (walk->symbols_only) {
		const uint32_t function =
			profile_function_at(walk->profile, frame->image, frame->offset);

		VECTOR_PUSH(&walk->frames, (struct profile_frame){ .offset = frame->offset,
								   .image = frame->image,
								   .function = function });
	} else {
		profile_add_frames(walk->profile, frame->image, frame->offset, &walk->frames);
	}
	place->first = walk->sites.count;
	place->count = walk->frames.count;
	for (size_t i = walk->frames.count; i-- > 0;)
		VECTOR_PUSH(&walk->sites, walk->site_of(walk->context, &walk->frames.items[i]));
}

static uint32_t enter(struct call_walk *walk, uint32_t parent, uint32_t site)
{
	return walk->enter ? walk->enter(walk->context, parent, site)
			   : call_tree_child(walk->tree, parent, site);
}

/* The profile numbers addresses already, but reads their DWARF as it does. */
static struct place *find_place(struct call_walk *walk, const struct tally_frame *frame,
				uint32_t stored)
{
	uint32_t number;

	if (walk->symbols_only)
		number = table_intern(&walk->addresses,
				      &(struct address){ frame->offset, frame->image }, NULL);
	else if (stored == TALLY_NONE)
		number = sources_place(walk->profile, frame->image, frame->offset);
	else
		number = sources_frame_place(walk->profile, stored);
	while (walk->places.count <= number)
		VECTOR_PUSH(&walk->places, { 0 });
	return &walk->places.items[number];
}

/* `stored` is the frame's number in the tally, or TALLY_NONE for a leaf. */
static uint32_t descend(struct call_walk *walk, uint32_t node, const struct tally_frame *frame,
			uint32_t stored)
{
	struct place *place = find_place(walk, frame, stored);

	if (!place->count)
		resolve_place(walk, frame, place);
	for (size_t i = 0; i < place->count; i++)
		node = enter(walk, node, walk->sites.items[place->first + i]);
	return node;
}

static struct reached *reached_from(struct call_walk *walk, uint32_t root, uint32_t frame)
{
	const struct reached_key key = { root, frame };
	struct reached *first = &walk->first_reached[frame];

	if (!first->node)
		first->key = key;
	return first->key.root == root ? first : table_upsert(&walk->reached_again, &key, NULL);
}

/* Climbs to the first caller that is already in the tree, leaving those on the way pending. */
static uint32_t climb(struct call_walk *walk, uint32_t root, uint32_t caller)
{
	for (; tally_is_frame(caller);
	     caller = tally_frame(&walk->profile->tally, caller)->caller) {
		const uint32_t known = reached_from(walk, root, caller)->node;

		if (known)
			return known;
		VECTOR_PUSH(&walk->pending, caller);
	}
	if (caller == TALLY_TRUNCATED)
		return enter(walk, root, walk->truncated_site);
	return root;
}

uint32_t call_walk_add(struct call_walk *walk, uint32_t root, struct tally_frame leaf)
{
	uint32_t node = climb(walk, root, leaf.caller);

	while (walk->pending.count) {
		const uint32_t frame = walk->pending.items[--walk->pending.count];

		node = descend(walk, node, tally_frame(&walk->profile->tally, frame), frame);
		reached_from(walk, root, frame)->node = node;
	}
	return descend(walk, node, &leaf, TALLY_NONE);
}
