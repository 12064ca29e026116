#include "daemon/collector/kept_stack.h"

#include "daemon/collector/collector_state.h"

enum {
	MOST_REMEMBERED_NAMES = 1 << 16
};

struct stack_entry {
	uint64_t key;
	struct kept_stack *stack;
};

struct asked_place {
	uint64_t image, offset;
};

void kept_stacks_init(struct kept_stacks *stacks)
{
	*stacks = (struct kept_stacks){ .by_hash = TABLE_OF(struct stack_entry),
					.asked = TABLE_SET_OF(struct asked_place) };
	tally_init(&stacks->names);
}

static void free_stack(struct kept_stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		binary_release(stack->frames[i].binary);
		free((char *)stack->frames[i].symbol.name);
	}
	free(stack);
}

void kept_stacks_free(struct kept_stacks *stacks)
{
	TABLE_EACH(struct stack_entry, entry, &stacks->by_hash)
		free_stack(entry->stack);
	table_free(&stacks->by_hash);
	table_free(&stacks->asked);
	tally_free(&stacks->names);
	VECTOR_FREE(&stacks->frames);
	binary_end_use(stacks->labels);
}

void kept_stacks_sweep(struct kept_stacks *stacks)
{
	for (uint32_t i = stacks->by_hash.count; i--;) {
		const struct stack_entry entry =
			*(struct stack_entry *)table_at(&stacks->by_hash, i);

		if (entry.stack->references)
			continue;
		free_stack(entry.stack);
		table_remove(&stacks->by_hash, &entry.key);
	}
	if (stacks->asked.count < MOST_REMEMBERED_NAMES)
		return;
	table_clear(&stacks->asked);
	tally_free(&stacks->names);
	tally_init(&stacks->names);
}

void kept_stacks_begin(struct kept_stacks *stacks, struct tally_frame leaf)
{
	const struct slice *slice = &stacks->collector->slice;

	stacks->frames.count = 0;
	for (struct tally_frame frame = leaf;; frame = *tally_frame(&slice->tally, frame.caller)) {
		const struct image_symbol *symbol =
			tally_find_symbol(tally_image(&slice->tally, frame.image), frame.offset);

		VECTOR_PUSH(&stacks->frames, { slice->jobs.items[frame.image].binary, frame.offset,
					       symbol ? *symbol : (struct image_symbol){ 0 } });
		stacks->whole = frame.caller == TALLY_NONE;
		if (!tally_is_frame(frame.caller))
			return;
	}
}

void kept_stacks_begin_with(struct kept_stacks *stacks, const struct kept_stack *stack)
{
	stacks->frames.count = 0;
	stacks->whole = stack && stack->whole;
	for (uint32_t i = 0; stack && i < stack->depth; i++)
		VECTOR_PUSH(&stacks->frames, stack->frames[i]);
}

void kept_stacks_add_kernel(struct kept_stacks *stacks, const uint64_t *chain, uint32_t depth)
{
	VECTOR_SPLICE(&stacks->frames, 0, 1, depth);
	for (uint32_t i = 0; i < depth; i++) {
		struct place *frame = &stacks->frames.items[i];

		*frame = place_of_kernel(stacks->collector, chain[i] - (i > 0));
		if (frame->symbol.name)
			frame->symbol.name =
				pool_intern(&stacks->names.strings, frame->symbol.name);
	}
}

void kept_stacks_add_label(struct kept_stacks *stacks, uint32_t number, const char *name)
{
	if (!stacks->labels)
		stacks->labels =
			binaries_use(&stacks->collector->binaries, IMAGE_UNKNOWN, "[wait]", "");
	VECTOR_SPLICE(&stacks->frames, 0, 0, 1);
	stacks->frames.items[0] = (struct place){ stacks->labels, number, { number, 1, name } };
}

/* The hash alone tells stacks apart, so it has 64 bits. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

struct kept_stack *kept_stacks_end(struct kept_stacks *stacks)
{
	const size_t depth = stacks->frames.count;
	uint64_t hash = stacks->whole;
	bool added;

	VECTOR_EACH(frame, &stacks->frames)
		hash = mix(mix(hash, (uintptr_t)frame->binary), frame->offset);
	struct stack_entry *entry = table_upsert(&stacks->by_hash, &hash, &added);

	if (!added)
		return entry->stack;
	struct kept_stack *stack = xcalloc(1, sizeof *stack + depth * sizeof *stack->frames);

	stack->whole = stacks->whole;
	VECTOR_EACH(frame, &stacks->frames) {
		struct place *kept = &stack->frames[stack->depth++];

		*kept = *frame;
		binary_hold(kept->binary);
		if (kept->symbol.name)
			kept->symbol.name = xstrdup(kept->symbol.name);
	}
	return entry->stack = stack;
}

struct tally_frame kept_stack_enter(struct kept_stacks *stacks, struct kept_stack *stack)
{
	struct slice *slice = &stacks->collector->slice;

	if (!stack)
		return slice_frame(slice, &(struct place){ .binary = stacks->collector->unsampled },
				   TALLY_NONE);
	if (stack->slice == slice->serial)
		return stack->leaf;
	uint32_t caller = stack->whole ? TALLY_NONE : TALLY_TRUNCATED;

	for (uint32_t i = stack->depth; --i;)
		caller = tally_add_frame(&slice->tally,
					 slice_frame(slice, &stack->frames[i], caller));
	stack->slice = slice->serial;
	return stack->leaf = slice_frame(slice, stack->frames, caller);
}

const char *kept_stack_symbol(struct kept_stacks *stacks, const struct place *frame)
{
	const struct binary *binary = frame->binary;

	if (frame->symbol.name || !binary->file)
		return frame->symbol.name ?: "";
	const uint32_t image =
		tally_add_image(&stacks->names, binary->kind, binary->path, binary->identity);
	const struct tally_image *named = tally_image(&stacks->names, image);
	const struct asked_file file = binary_asked_file(binary, binary->file);
	bool added;

	table_intern(&stacks->asked, &(struct asked_place){ image, frame->offset }, &added);
	if (added && !tally_find_symbol(named, frame->offset))
		ask_symbols(stacks->collector->finder.sandbox, &file, &frame->offset, 1,
			    &stacks->names, image);
	const struct image_symbol *symbol = tally_find_symbol(named, frame->offset);

	return symbol ? symbol->name : "";
}
