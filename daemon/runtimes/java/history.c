#include "daemon/runtimes/java/history.h"

#include <sys/param.h>

#include "lib/base/clock.h"

/* For this long after a class loader appears, its classes are assumed to be getting compiled. */
#define LOADING_TIME (2 * SECOND)

/*
 * Taking memory from a heap only shortens its free list, which is in order of address. Any other
 * change comes from freeing. That can hide behind allocations only if each freed block has no free
 * neighbour, goes to the front of the list or where the last one went, and is taken again at once.
 */
static bool has_freed(const struct jvm_heap *before, const struct jvm_heap *heap)
{
	return heap->merges != before->merges || heap->last_insertion != before->last_insertion ||
	       heap->free_segments > before->free_segments ||
	       heap->free_blocks > before->free_blocks ||
	       heap->compiled_methods < before->compiled_methods ||
	       (heap->first_free && heap->first_free < before->first_free);
}

/* Nothing is known of the time before it, so free memory or any unloading counts as freeing. */
static void note_first(struct jvm_history *history, const struct jvm_status *status, int64_t now)
{
	if (status->unloadings || status->is_unloading)
		history->machine_code.freed = history->bytecode.freed = history->collected = now;
	if (status->collections)
		history->machine_code.freed = history->collected = now;
	for (size_t i = 0; i < JVM_MOST_CODE_HEAPS; i++)
		if (status->heaps[i].free_segments)
			history->machine_code.freed = now;
}

void jvm_history_note(struct jvm_history *history, const struct jvm_status *before,
		      const struct jvm_status *status, int64_t now)
{
	struct jvm_changes *code = &history->machine_code;
	const bool has_new_loader = status->newest_loader != before->newest_loader;
	bool is_freed = false, is_reused = false, has_room = false;

	if (!before->code_end) {
		note_first(history, status, now);
		return;
	}
	if (has_new_loader)
		history->loaded = now;
	if (status->collections != before->collections)
		history->collected = now;
	/*
	 * Any loader may get an unloaded class's memory. A redefined class's old code is freed
	 * by a redefinition or after a collection, and with an agent both count as unloading.
	 */
	if (status->unloadings != before->unloadings || before->is_unloading) {
		history->collected = now;
		history->bytecode = (struct jvm_changes){ now, now };
		if (status->has_agent)
			*code = history->bytecode;
	}
	for (size_t i = 0; i < JVM_MOST_CODE_HEAPS; i++) {
		is_freed |= has_freed(&before->heaps[i], &status->heaps[i]);
		is_reused |= status->heaps[i].free_segments != before->heaps[i].free_segments;
		has_room |= status->heaps[i].free_segments != 0;
	}
	/* A new loader's class can exactly fill the space of an unloaded one, and leave no trace.
	 */
	const bool may_have_unloaded = history->collected > code->freed;
	const bool may_be_sweeping = history->collected && now - history->collected < LOADING_TIME;
	const bool may_have_replaced =
		(has_new_loader && (has_room || may_have_unloaded)) ||
		((is_reused || may_be_sweeping) && jvm_history_is_loading(history, now));

	if (is_freed || may_have_replaced)
		code->changed = now;
	if (is_freed)
		code->freed = now;
	else if (may_have_replaced && may_have_unloaded)
		code->freed = history->collected;
}

/*
 * Unless freeing has been seen since, and no new class, it may have gone without a trace, and so
 * may what came after it.
 */
void jvm_history_note_loss(struct jvm_history *history, struct jvm_changes *changes, int64_t seen,
			   int64_t now)
{
	if (changes == &history->bytecode)
		history->loaded = now;
	if (seen >= changes->freed || seen < history->loaded)
		*changes = (struct jvm_changes){ now, now };
}

bool jvm_history_is_loading(const struct jvm_history *history, int64_t now)
{
	return history->loaded && now - history->loaded < LOADING_TIME;
}
