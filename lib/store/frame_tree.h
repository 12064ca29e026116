/*
 * Stacks as a tree, with each distinct frame once, numbered in the order of arrival.
 *
 * Most frames have one callee, so each keeps its first beside it and only the others are hashed.
 */
#pragma once

#include "lib/base/table.h"

/* A place in the code and how it was reached. */
struct tally_frame {
	uint64_t offset; /* a caller's lies inside its call instruction */
	uint32_t image;
	uint32_t caller; /* an earlier frame, TALLY_TRUNCATED, or TALLY_NONE */
};

struct frame_node {
	struct tally_frame frame;
	uint32_t first_callee; /* 0 for none, since that frame has no caller */
};

struct frame_tree {
	struct frame_node *items;
	uint32_t count;
	size_t capacity;
	struct table hashed;
};

struct frame_tree frame_tree_empty(void);
void frame_tree_free(struct frame_tree *tree);
/* The frame's number. */
uint32_t frame_tree_add(struct frame_tree *tree, struct tally_frame frame);
