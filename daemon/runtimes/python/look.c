/*
 * The program runs on while it is read, so any pointer may be stale and any list torn. Each walk is
 * bounded, and a frame is logged only if it has a code object and stands at one of its
 * instructions.
 */
#include "daemon/runtimes/python/look.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/hash.h"

/* In this time, a frame's code can be freed and an import can put other code in its place. */
#define LONGEST_LOOK (MILLISECOND / 5)

enum {
	/* So far below a thread's outermost anchor is taken to be its C stack. */
	NEAR_ANCHOR = 1 << 20,
	MOST_STEPS = 2 * DEEPEST_LOOK,
	/* No two activations are this near, and a _PyCFrame is nearer to its own entry frame. */
	NEAR_ENTRY_FRAME = 192,
};

struct look {
	struct python_reader *reader;
	int64_t now, began;
	uint32_t codes_before; /* how many had been logged when it began */
	uint32_t steps_left;   /* in all of its walks together */
	uint64_t cframe;   /* in 3.11 the innermost, and in 3.12 that of the activation in hand */
	size_t unanchored; /* the first frame whose activation's entry is yet to come */
	size_t count;
	struct seen_frame frames[DEEPEST_LOOK]; /* innermost first */
	struct page_cache pages;
	uint64_t base; /* as in struct frame_stack, of the frames so far */
};

static uint64_t cached_word(struct look *look, uint64_t address)
{
	uint64_t word;

	memory_read_cached(&look->reader->memory, &look->pages, address, &word, sizeof word);
	return word;
}

static bool read_frame(struct look *look, uint64_t address, uint8_t frame[FRAME_SIZE])
{
	if (!look->steps_left)
		return false;
	look->steps_left--;
	return memory_read_cached(&look->reader->memory, &look->pages, address, frame, FRAME_SIZE);
}

/*
 * A generator that yields during a look forgets who resumed it. Dropping such looks would
 * undercount the coroutines that run briefly, so it is taken to be whoever did so last.
 */
static uint64_t caller_of(struct look *look, uint64_t address, const uint8_t *frame)
{
	struct python_reader *reader = look->reader;
	const struct python_layout *layout = reader->memory.layout;
	const struct resumption now = { address, word_at(frame, layout->frame.code),
					word_at(frame, layout->frame.previous) };

	if (!layout->frame.owner || frame[layout->frame.owner] != OWNED_BY_GENERATOR)
		return now.caller;
	struct resumption *last = &reader->resumptions[hash_bytes(&address, sizeof address) %
						       COUNT_OF(reader->resumptions)];

	if (now.caller)
		*last = now;
	return last->frame == now.frame && last->code == now.code ? last->caller : 0;
}

static void end_activation(struct look *look, uint64_t anchor, uint32_t flags)
{
	if (look->unanchored < look->count)
		look->frames[look->count - 1].flags |= FRAME_IS_ENTRY;
	for (; look->unanchored < look->count; look->unanchored++) {
		look->frames[look->unanchored].anchor = anchor;
		look->frames[look->unanchored].flags |= flags;
	}
}

/* Whatever was reached before this point of the walk had returned by the time that it was read. */
static void forget_callees(struct look *look)
{
	look->count = look->unanchored = 0;
}

/* Whether the frame is the innermost of its activation. 3.14 does not say. */
static bool is_running(const struct python_layout *layout, const uint8_t *frame)
{
	return layout->frame.stacktop && int_at(frame, layout->frame.stacktop) < 0;
}

static bool is_entry(const struct python_layout *layout, const uint8_t *frame)
{
	return layout->frame.is_entry && frame[layout->frame.is_entry];
}

static void add_inlined_frame(struct look *look, uint64_t address, const uint8_t *frame)
{
	const struct python_layout *layout = look->reader->memory.layout;
	const struct logged_code *code = reader_code_of_frame(look->reader, frame, look->now);

	if (code && frame[layout->frame.owner] != OWNED_BY_GENERATOR &&
	    (!look->base || !look->count || address + code->header.frame_size == look->base))
		look->base = address;
	if (code && code_is_shim(&code->header))
		return;
	const uint64_t offset =
		code ? word_at(frame, layout->frame.instruction) - code->header.bytecode.start : 0;

	if (!code || offset >= code->header.bytecode.size) {
		forget_callees(look);
		return;
	}
	/* A frame that is itself running, or has yet to start, cannot be inside an inlined call. */
	if (look->unanchored < look->count &&
	    (offset <= code->header.first_traceable || is_running(layout, frame)))
		forget_callees(look);
	look->frames[look->count++] = (struct seen_frame){
		.address = address,
		.offset = offset,
		.code = code->number,
		.flags = frame[layout->frame.owner] == OWNED_BY_GENERATOR ? FRAME_IN_GENERATOR : 0,
	};
}

/*
 * From 3.12, an entry's caller is a frame on the C stack, which serves as the anchor. In 3.12 the
 * activation's _PyCFrame is better, since it says what frame is running.
 */
static void leave_by_entry_frame(struct look *look, uint64_t entry_frame)
{
	const struct python_layout *layout = look->reader->memory.layout;
	const uint64_t slot = look->cframe + layout->cframe.current_frame;

	if (!look->cframe || MAX(slot, entry_frame) - MIN(slot, entry_frame) > NEAR_ENTRY_FRAME) {
		end_activation(look, entry_frame, 0);
		return;
	}
	end_activation(look, slot, FRAME_ANCHOR_IS_SLOT);
	look->cframe = cached_word(look, look->cframe + layout->cframe.previous);
}

/* In 3.11, the frame that made the call into C stands in for the anchor until find_anchors. */
static void leave_by_caller(struct look *look, uint64_t caller)
{
	end_activation(look, caller | BENEATH_ANCHOR, 0);
}

/*
 * In 3.11, each activation's _PyCFrame is its anchor, and the one before it leads to its caller.
 * Of an activation that is not in that list, all that is known is that it ran beneath another.
 */
static void find_anchors(struct look *look, uint64_t cframe)
{
	const struct python_layout *layout = look->reader->memory.layout;
	uint64_t slots[DEEPEST_LOOK], running[DEEPEST_LOOK], anchor = 0;
	size_t left = 0;

	for (; cframe && left < DEEPEST_LOOK; left++) {
		slots[left] = cframe + layout->cframe.current_frame;
		running[left] = cached_word(look, slots[left]);
		cframe = cached_word(look, cframe + layout->cframe.previous);
	}
	for (size_t i = look->count; i--;) {
		struct seen_frame *frame = &look->frames[i];

		if (frame->flags & FRAME_IS_ENTRY) {
			size_t after = left;

			while (after && (running[after - 1] | BENEATH_ANCHOR) != frame->anchor)
				after--;
			left = after ?: left;
			if (after)
				anchor = after > 1 ? slots[after - 2] : slots[0] | BENEATH_ANCHOR;
			else if (anchor)
				anchor |= BENEATH_ANCHOR;
		}
		frame->anchor = frame->anchor ? anchor : 0;
		frame->flags |=
			frame->anchor && !(anchor & BENEATH_ANCHOR) ? FRAME_ANCHOR_IS_SLOT : 0;
	}
}

static void add_frame(struct look *look, uint64_t address, const uint8_t *frame)
{
	const struct python_memory *memory = &look->reader->memory;
	const struct python_layout *layout = memory->layout;

	if (memory->interpreter.minor < PYTHON_INLINES_CALLS) {
		const struct logged_code *code =
			reader_code_of_frame(look->reader, frame, look->now);

		if (code)
			look->frames[look->count++] =
				(struct seen_frame){ .address = address, .code = code->number };
		end_activation(look, 0, 0);
	} else if (frame[layout->frame.owner] >= OWNED_BY_C) {
		leave_by_entry_frame(look, address);
	} else {
		add_inlined_frame(look, address, frame);
		if (is_entry(layout, frame))
			leave_by_caller(look, caller_of(look, address, frame));
	}
}

static void walk_frames(struct look *look, uint64_t state)
{
	struct python_memory *memory = &look->reader->memory;
	const struct python_layout *layout = memory->layout;
	uint64_t address = memory_word(
		memory, state + (layout->thread.cframe ?: layout->thread.current_frame));
	uint8_t frame[FRAME_SIZE];

	if (layout->thread.cframe) {
		look->cframe = address;
		address = cached_word(look, address + layout->cframe.current_frame);
	}
	while (address && look->count < DEEPEST_LOOK && read_frame(look, address, frame)) {
		add_frame(look, address, frame);
		address = caller_of(look, address, frame);
	}
}

/* Frames whose entry was never reached are logged with no anchor, so only their code is learnt. */
static void log_frames(const struct look *look)
{
	struct python_reader *reader = look->reader;

	if (!look->count || reader->log.size > LARGEST_LOG)
		return;
	reader_begin_entry(reader, LOG_LOOK, look->now);
	look_log_write(&reader->looks, look->frames, look->count, look->now, &reader->log);
}

/* A look is too large to clear a thousand times a second. */
static void begin_look(struct look *look, struct python_reader *reader, int64_t now)
{
	look->reader = reader;
	look->now = now;
	look->began = clock_monotonic();
	look->codes_before = reader->codes_logged;
	look->pages.count = 0;
	look->cframe = look->base = 0;
	look->steps_left = MOST_STEPS;
	forget_callees(look);
}

/* Whether it may have read new code too long after the frame that led there. */
static bool is_late(const struct look *look)
{
	return look->reader->codes_logged != look->codes_before &&
	       clock_monotonic() - look->began > LONGEST_LOOK;
}

struct look_result look_from_top(struct python_reader *reader, uint64_t thread_id, int64_t now,
				 struct frame_stack *stack)
{
	enum {
		MOST_STATES = 8, /* a thread has one for each interpreter that it has entered */
		MOST_TRIES = 3,
	};
	struct look_result result = { 0 };
	uint32_t states = 0;
	struct look look;

	VECTOR_EACH(thread, &reader->threads) {
		if (thread->id != thread_id || states++ >= MOST_STATES)
			continue;
		uint32_t tries = 0;

		do {
			begin_look(&look, reader, now);
			walk_frames(&look, thread->state);
		} while (is_late(&look) && ++tries < MOST_TRIES);
		if (tries == MOST_TRIES)
			continue;
		look_log_sum_up(&reader->looks, look.frames, look.count, now, &result);
		if (reader->memory.layout->frame.is_entry)
			find_anchors(&look, look.cframe);
		log_frames(&look);
		if (look.count && look.frames[look.count - 1].anchor)
			*stack = (struct frame_stack){ thread->state, look.base,
						       look.frames[look.count - 1].anchor };
	}
	return result;
}

/*
 * Lists the frames in the block from its base upwards, and returns how many are in use. Frames that
 * have returned lie above those. From 3.14 they have lost their code; before it, none is running.
 */
static size_t list_block(struct look *look, uint64_t base, uint64_t addresses[DEEPEST_LOOK])
{
	const struct python_layout *layout = look->reader->memory.layout;
	uint64_t address = base, below = 0;
	bool is_below_running = false;
	size_t in_use = 0;
	uint8_t frame[FRAME_SIZE];

	for (size_t count = 0; count < DEEPEST_LOOK && read_frame(look, address, frame);) {
		const uint64_t previous = word_at(frame, layout->frame.previous);

		if (below && (previous == below ? is_below_running && !is_entry(layout, frame)
						: !previous || previous - base < address - base))
			break;
		const struct logged_code *code =
			reader_code_of_frame(look->reader, frame, look->now);

		if (!code || code->header.frame_size < FRAME_SIZE - sizeof address)
			break;
		addresses[count++] = below = address;
		is_below_running = is_running(layout, frame);
		if (is_below_running || !layout->frame.stacktop)
			in_use = count;
		address += code->header.frame_size;
	}
	return in_use;
}

/*
 * Adds the activation that runs the frame, or nothing if its entry cannot be reached. The C stack
 * is not read, since it has moved on. Returns the lowest address that it met in the block.
 */
static uint64_t add_activation(struct look *look, const struct frame_stack *stack, uint64_t address)
{
	const struct python_layout *layout = look->reader->memory.layout;
	uint64_t lowest = address;
	uint8_t frame[FRAME_SIZE];

	while (look->count < DEEPEST_LOOK && read_frame(look, address, frame) &&
	       frame[layout->frame.owner] < OWNED_BY_C) {
		if (address >= stack->base)
			lowest = MIN(lowest, address);
		add_inlined_frame(look, address, frame);
		address = caller_of(look, address, frame);
		if (is_entry(layout, frame)) {
			leave_by_caller(look, address);
			break;
		}
		if (!layout->frame.is_entry &&
		    stack->anchor + MEMORY_PAGE - address < NEAR_ANCHOR) {
			leave_by_entry_frame(look, address);
			break;
		}
	}
	look->count = look->unanchored;
	return lowest;
}

struct look_result look_from_base(struct python_reader *reader, const struct frame_stack *stack,
				  int64_t now)
{
	struct look_result result = { 0 };
	uint64_t addresses[DEEPEST_LOOK], lowest = UINT64_MAX;
	struct look look;

	begin_look(&look, reader, now);
	for (size_t i = stack->base ? list_block(&look, stack->base, addresses) : 0; i--;)
		if (addresses[i] < lowest)
			lowest = add_activation(&look, stack, addresses[i]);
	if (is_late(&look))
		return result;
	look_log_sum_up(&reader->looks, look.frames, look.count, now, &result);
	if (!result.has_news)
		return result;
	const struct python_layout *layout = reader->memory.layout;

	if (layout->frame.is_entry)
		find_anchors(&look,
			     memory_word(&reader->memory, stack->state + layout->thread.cframe));
	log_frames(&look);
	return result;
}
