/*
 * Walks a user stack.
 *
 * Each step follows the row for the code that it is in, and guesses where there is no table.
 * Steps read only the sample's copy of the stack. When the copy runs out, the walk goes on
 * along the frame-pointer chain that the kernel followed, but only if it can show that it stands
 * on that chain, and only through functions that keep a frame record: the chain skips any other.
 *
 * A stack is whole only on evidence: it ends in an entry point, or frame records lead to the zero
 * frame pointer that marks one. An address in no executable mapping ends the walk and is dropped.
 *
 * A fiber has no entry point in any table. Whoever made its stack put a return address there that
 * no call can have left: zero, or an address that does not follow a call. That is evidence too.
 */
#include "daemon/unwind/unwind.h"

#include "daemon/unwind/walk.h"

/* What follows the marker for user space; `overrun` if there is no such marker. */
static struct cursor user_chain(struct cursor chain)
{
	while (cursor_u64(&chain) != (uint64_t)PERF_CONTEXT_USER && !chain.overrun)
		continue;
	return chain;
}

static void describe_frame(const struct walk *walk, struct native_frame *frame)
{
	const uint64_t wanted = (UINT64_C(1) << NATIVE_REGISTERS) - 1;

	*frame = (struct native_frame){ 0 };
	for (uint64_t known = walk->registers.known & wanted; known; known &= known - 1) {
		const int number = __builtin_ctzll(known);

		frame->registers[number] = walk->registers.values[number];
	}
	if (walk->isa) {
		frame->stack_pointer = frame->registers[walk->isa->stack_pointer];
		frame->frame_pointer = frame->registers[walk->isa->frame_pointer];
	}
}

/* Makes the last frame the outermost if no call precedes its return address, and says whether. */
static bool end_at_fiber_entry(struct walk *walk)
{
	const struct unwinder *unwinder = walk->unwinder;

	if (!walk->by_table || !walk->in_image || !unwinder->call_site ||
	    walk->row.kind == UNWIND_SIGNAL)
		return false;
	uint64_t *frame = &walk->frames[walk->depth - 1];

	if (unwinder->call_site(unwinder->context, *frame + 1).evidence != CALL_ABSENT)
		return false;
	++*frame;
	walk->row = (struct unwind_row){ .kind = UNWIND_OUTERMOST };
	return true;
}

/* `by_table` says that the address is where the rules of the frame before it put it. */
static bool push_frame(struct walk *walk, uint64_t address, bool by_table)
{
	if (walk->isa)
		address &= walk->isa->address_mask;
	if (!walk->interrupted)
		address--;
	if (walk->depth == walk->most)
		return false;
	const struct unwind_code code = walk->unwinder->look_up(walk->unwinder->context, address);

	if (!code.mapped)
		return false;
	walk->in_image = code.row;
	if (code.row && (walk->interrupted || !(code.row->flags & UNWIND_INTERRUPTED_ONLY)))
		walk->row = *code.row;
	else
		walk->row = (struct unwind_row){ .kind = UNWIND_NO_TABLE };
	if (walk->unwinder->details)
		describe_frame(walk, &walk->unwinder->details[walk->depth]);
	/* No call precedes a trampoline, so its address already lies inside it. */
	walk->frames[walk->depth++] =
		address + (walk->row.kind == UNWIND_SIGNAL && !walk->interrupted);
	walk->by_table = by_table;
	walk->left_fiber |= walk->row.flags & UNWIND_LEAVES_FIBER;
	if (walk->row.flags & UNWIND_SWITCHES_STACK && (walk->interrupted || walk->left_fiber))
		walk->row.kind = UNWIND_DEAD_END;
	/* A real caller has a frame. Going on from any other could lead into the fiber's maker. */
	if (by_table && walk->row.kind != UNWIND_OUTERMOST &&
	    (walk->row.kind != UNWIND_RULES || is_frameless(walk)))
		end_at_fiber_entry(walk);
	return true;
}

/* Whether the last frame's function keeps a record, as far as anything says. */
static bool keeps_frame_record(const struct walk *walk)
{
	const struct unwind_row *row = &walk->row;

	if (row->kind != UNWIND_RULES)
		return row->kind == UNWIND_NO_TABLE;
	if (row->flags & UNWIND_IMPLIED_FRAME_POINTER)
		return true;
	if (row->cfa_register == walk->isa->frame_pointer)
		return saves_frame_record(walk) ||
		       row->rules[UNWIND_FRAME_POINTER].place == UNWIND_AT_FRAME_POINTER;
	return walk->isa->link_register && saves_frame_record(walk);
}

/* Moves along the kernel's chain to the return address in the present frame record. */
static bool join_chain(struct walk *walk)
{
	const struct isa *isa = walk->isa;
	uint64_t wanted, address;

	if (!frame_pointer(walk, &wanted))
		return false;
	for (uint64_t record = walk->sampled_frame_pointer; record != wanted;) {
		if (!walk->chain.left || !read_word(walk, record + isa->word, &address) ||
		    (address ^ cursor_u64(&walk->chain)) & isa->address_mask ||
		    !read_word(walk, record, &record))
			return false;
	}
	return true;
}

/* Returns whether the chain led to an entry point. */
static bool follow_chain(struct walk *walk, bool only_through_records)
{
	walk->interrupted = false;
	walk->registers.known = 0;
	while (walk->row.kind != UNWIND_OUTERMOST) {
		const bool keeps_record = walk->isa && keeps_frame_record(walk);

		if (!keeps_record &&
		    (only_through_records || walk->row.flags & UNWIND_SWITCHES_STACK))
			return false;
		const uint64_t address = cursor_u64(&walk->chain);

		if (!address || address >= (uint64_t)PERF_CONTEXT_MAX ||
		    !push_frame(walk, address, keeps_record && has_exact_rules(walk)))
			return false;
	}
	return true;
}

static bool follow_copy(struct walk *walk)
{
	enum outcome outcome = STEPPED;

	walk->stack_start = stack_pointer(walk);
	frame_pointer(walk, &walk->sampled_frame_pointer);
	while (outcome == STEPPED) {
		if (!push_frame(walk, walk->registers.values[REGISTER_PC], has_exact_rules(walk)))
			return false;
		outcome = walk_step(walk);
	}
	if (outcome != OUT_OF_STACK)
		return outcome == AT_ENTRY;
	if (walk->unwinder->shortfall)
		*walk->unwinder->shortfall = walk_shortfall(walk);
	return join_chain(walk) && follow_chain(walk, true);
}

static bool load_registers(struct walk *walk, const struct record_sample *sample)
{
	uint64_t unused;

	if (!walk->isa || sample->register_abi == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	isa_read_sample(walk->isa, sample, &walk->registers);
	return registers_get(&walk->registers, REGISTER_PC, &unused) &&
	       registers_get(&walk->registers, walk->isa->stack_pointer, &unused);
}

uint32_t unwind_user_stack(const struct unwinder *unwinder, const struct record_sample *sample,
			   uint64_t *frames, uint32_t most, bool *whole)
{
	struct walk walk = {
		.unwinder = unwinder,
		.isa = isa_find(unwinder->machine, sample->register_abi),
		.stack = sample->stack,
		.chain = user_chain(sample->chain),
		.interrupted = true,
		.most = most,
	};
	const bool has_chain = walk.chain.left;
	const uint64_t chain_start = cursor_u64(&walk.chain);

	walk.frames = frames;
	if (load_registers(&walk, sample))
		*whole = follow_copy(&walk);
	else if (has_chain)
		*whole = push_frame(&walk, chain_start, false) && follow_chain(&walk, false);
	else /* A kernel thread, or a task whose memory is gone, has only the kernel's stack. */
		*whole = sample->chain.left && sample->register_abi == PERF_SAMPLE_REGS_ABI_NONE;
	*whole = *whole || end_at_fiber_entry(&walk);
	return walk.depth;
}
