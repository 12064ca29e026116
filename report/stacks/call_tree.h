/*
 * A tree of calls, with inlined functions expanded.
 *
 * Its user decides what counts as the same frame, by giving each a site number: frames with one
 * parent and one site are one node. Each address is resolved once and each stored frame is walked
 * once, so the cost follows the distinct code and not the depth of every stack.
 */
#pragma once

#include "report/profile/profile.h"

#define CALL_ROOT 0

/* A parent's number is below its children's. The root's parent is TALLY_NONE. */
struct call_node {
	uint32_t parent, site;
	uint32_t first_child; /* CALL_ROOT if it has none */
};

/* Most nodes are only children, which are found without a look-up in a table that large. */
struct call_tree {
	VECTOR(struct call_node) nodes;
	struct table later_children;
};

/* The root has site 0. */
void call_tree_init(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t site);
/* The nodes in preorder, for the caller to free. Siblings go by their sites' `ranks`, if given. */
uint32_t *call_tree_preorder(const struct call_tree *tree, const uint32_t *ranks);

static inline uint32_t call_tree_size(const struct call_tree *tree)
{
	return (uint32_t)tree->nodes.count;
}

static inline const struct call_node *call_tree_node(const struct call_tree *tree, uint32_t node)
{
	return &tree->nodes.items[node];
}

/* Adds one profile's stacks to a tree. Fill in the first part and call call_walk_begin. */
struct call_walk {
	struct call_tree *tree;
	struct profile *profile;
	uint32_t (*site_of)(void *context, const struct profile_frame *frame);
	uint32_t (*site_of_program)(void *context, uint32_t image);
	/* Optional: stands in for call_tree_child beneath a root, and may pass over a frame. */
	uint32_t (*enter)(void *context, uint32_t parent, uint32_t site);
	void *context;
	uint32_t truncated_site;
	bool symbols_only; /* no lines and no inlined functions, so no DWARF is read */

	struct table addresses, reached_again;
	VECTOR(struct place) places;
	struct reached *first_reached; /* by frame */
	uint32_t *roots;               /* by image */
	number_list sites, pending;
	frame_list frames;
};

void call_walk_begin(struct call_walk *walk);
void call_walk_end(struct call_walk *walk);
/* The child of CALL_ROOT that stands for a program. */
uint32_t call_walk_root(struct call_walk *walk, uint32_t image);
/* Hangs the stack that ends in `leaf` beneath `root`, and returns its innermost node. */
uint32_t call_walk_add(struct call_walk *walk, uint32_t root, struct tally_frame leaf);
