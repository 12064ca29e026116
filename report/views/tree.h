/* --tree: the call tree, from the top or from the functions that -i names. */
#pragma once

#include "report/table/number_columns.h"
#include "report/views/view.h"

struct tree_node {
	uint32_t row; /* in the listing: its total, with its own samples in the row's `self` */
	uint32_t depth;
	uint32_t indent; /* its depth once chains are folded */
	bool folded;     /* all of it is in its one child, whose line it shares */
};

struct tree {
	struct listing listing;
	VECTOR(struct tree_node) nodes; /* those that pass -t, in preorder, the heaviest first */
};

void tree_build(struct tree *tree, const struct report *report);
void tree_free(struct tree *tree);
/* A function or, at the top, an application. */
const char *tree_name(const struct tree *tree, const struct tree_node *node);
/* The names of the chain that ends in `last`, with " > " between them. The caller frees it. */
char *tree_chain_name(const struct tree *tree, const struct tree_node *last);
/* The share of the first event that is the node's own. */
double tree_self_percent(const struct tree *tree, const struct tree_node *node);

extern const struct view tree_view;
