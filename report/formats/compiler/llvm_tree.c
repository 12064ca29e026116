#include "report/formats/compiler/llvm_tree.h"

#include <inttypes.h>
#include <sys/param.h>

#define NO_PARENT UINT32_MAX

/*
 * A function, a call that was inlined, a line, or a target of a call on its parent line. A parent's
 * number is below its children's.
 */
struct node {
	struct node_key {
		const char *function; /* NULL for a line */
		uint32_t parent;
		uint16_t line, discriminator;
	} key;
	uint64_t count, entries;
	uint32_t number;
};

/* The nodes in the order of their parents, and so each one's children together. */
typedef VECTOR(struct node) node_list;

void llvm_tree_init(struct llvm_tree *tree)
{
	*tree = (struct llvm_tree){ .nodes = TABLE_OF(struct node) };
}

void llvm_tree_free(struct llvm_tree *tree)
{
	table_free(&tree->nodes);
	pool_free(&tree->names);
}

/*
 * LLVM packs several numbers into a DWARF discriminator, the first in the lowest bits. A zero is
 * the single bit 1. Any other is a 0, five bits of the value, and a flag that says if seven more
 * follow.
 */
static uint16_t take_component(uint32_t *packed)
{
	const uint32_t bits = *packed;
	const bool is_zero = bits & 1, is_long = bits & 0x40;

	*packed >>= is_zero ? 1 : is_long ? 14 : 7;
	return is_zero ? 0 : (uint16_t)((bits >> 1 & 0x1f) | (is_long ? bits >> 2 & 0xfe0 : 0));
}

static uint32_t function_node(struct llvm_tree *tree, const char *function)
{
	const struct node_key key = { pool_intern(&tree->names, function), NO_PARENT, 0, 0 };

	return table_intern(&tree->nodes, &key, NULL);
}

/* The node of the innermost line, and what is left of that line's discriminator. */
static uint32_t line_node(struct llvm_tree *tree, struct source_chain chain, uint32_t *rest)
{
	uint32_t number = function_node(tree, chain.frames[chain.count - 1].function), packed = 0;

	for (size_t i = chain.count; i-- > 0;) {
		const struct source_frame *frame = &chain.frames[i];

		packed = tree->ignores_discriminators ? 0 : frame->discriminator;
		tree->has_discriminators |= packed != 0;
		const struct node_key key = {
			.function = i ? pool_intern(&tree->names, frame[-1].function) : NULL,
			.parent = number,
			.line = (uint16_t)(frame->line - frame->function_line),
			.discriminator = take_component(&packed),
		};

		number = table_intern(&tree->nodes, &key, NULL);
	}
	*rest = packed;
	return number;
}

void llvm_tree_add(struct llvm_tree *tree, struct source_chain chain, uint64_t count)
{
	uint32_t packed;

	/* Line 0 is code that the compiler made up, or merged from several lines. */
	if (!chain.frames[0].line)
		return;
	const uint32_t number = line_node(tree, chain, &packed);
	/* The second number says how many turns of an unrolled loop one instruction stands for. */
	const uint64_t turns = take_component(&packed) ?: 1;
	struct node *line = table_at(&tree->nodes, number);

	line->count = MAX(line->count, count * turns);
}

void llvm_tree_add_target(struct llvm_tree *tree, struct source_chain chain, const char *target,
			  uint64_t calls)
{
	uint32_t unused;

	if (!chain.frames[0].line)
		return;
	const struct node_key key = { .function = pool_intern(&tree->names, target),
				      .parent = line_node(tree, chain, &unused) };
	struct node *node = table_upsert(&tree->nodes, &key, NULL);

	node->count += calls;
}

void llvm_tree_add_entries(struct llvm_tree *tree, const char *function, uint64_t count)
{
	const uint32_t number = function_node(tree, function);
	struct node *node = table_at(&tree->nodes, number);

	node->entries = MAX(node->entries, count);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	if (a->key.parent != b->key.parent)
		return a->key.parent < b->key.parent ? -1 : 1;
	return !b->key.function - !a->key.function       ?: a->key.line - b->key.line
	       ?: a->key.discriminator - b->key.discriminator
	       ?: (a->number > b->number) - (a->number < b->number);
}

static size_t first_child(const node_list *nodes, uint32_t parent)
{
	return parent ? COUNT_UP_TO(nodes->items, nodes->count, key.parent, parent - 1) : 0;
}

static void write_targets(const node_list *nodes, uint32_t line, FILE *out)
{
	for (size_t at = first_child(nodes, line);
	     at < nodes->count && nodes->items[at].key.parent == line; at++)
		fprintf(out, " %s:%" PRIu64, nodes->items[at].key.function, nodes->items[at].count);
}

static void write_children(const node_list *nodes, uint32_t parent, int depth, FILE *out)
{
	for (size_t at = first_child(nodes, parent);
	     at < nodes->count && nodes->items[at].key.parent == parent; at++) {
		const struct node *node = &nodes->items[at];

		if (!depth && !node->count)
			continue;
		if (depth)
			fprintf(out, node->key.discriminator ? "%*s%u.%u: " : "%*s%u: ", depth, "",
				node->key.line, node->key.discriminator);
		if (node->key.function)
			fprintf(out, "%s:", node->key.function);
		fprintf(out, "%" PRIu64, node->count);
		if (!depth)
			fprintf(out, ":%" PRIu64, node->entries);
		if (!node->key.function)
			write_targets(nodes, node->number, out);
		fputc('\n', out);
		if (node->key.function)
			write_children(nodes, node->number, depth + 1, out);
	}
}

void llvm_tree_write(struct llvm_tree *tree, FILE *out)
{
	AUTO_VECTOR node_list nodes = { 0 };

	for (uint32_t number = tree->nodes.count; number-- > 0;) {
		struct node *node = table_at(&tree->nodes, number);
		struct node *parent = node->key.parent == NO_PARENT
					      ? NULL
					      : table_at(&tree->nodes, node->key.parent);

		node->number = number;
		if (parent && parent->key.function)
			parent->count += node->count;
		VECTOR_PUSH(&nodes, *node);
	}
	VECTOR_SORT(&nodes, compare_nodes);
	write_children(&nodes, NO_PARENT, 0, out);
}
