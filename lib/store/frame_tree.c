#include "lib/store/frame_tree.h"

#include "lib/base/vector.h"

struct hashed_frame {
	struct tally_frame key;
	uint32_t number;
};

struct frame_tree frame_tree_empty(void)
{
	return (struct frame_tree){ .hashed = TABLE_OF(struct hashed_frame) };
}

void frame_tree_free(struct frame_tree *tree)
{
	free(tree->items);
	table_free(&tree->hashed);
	*tree = frame_tree_empty();
}

static uint32_t append(struct frame_tree *tree, struct tally_frame frame)
{
	VECTOR_PUSH(tree, (struct frame_node){ .frame = frame });
	return tree->count - 1;
}

uint32_t frame_tree_add(struct frame_tree *tree, struct tally_frame frame)
{
	bool added;

	if (frame.caller < tree->count) {
		const uint32_t first = tree->items[frame.caller].first_callee;
		const struct tally_frame *callee = &tree->items[first].frame;

		if (!first) {
			tree->items[frame.caller].first_callee = tree->count;
			return append(tree, frame);
		}
		if (callee->offset == frame.offset && callee->image == frame.image)
			return first;
	}
	struct hashed_frame *hashed = table_upsert(&tree->hashed, &frame, &added);

	if (added)
		hashed->number = append(tree, frame);
	return hashed->number;
}
