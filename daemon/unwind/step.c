/* One step of a walk: by a table, a signal's context, the code itself or a frame record. */
#include "daemon/unwind/red_zone.h"
#include "daemon/unwind/walk.h"

/* Forgets every register that the caller cannot count on. */
static void enter_caller(struct walk *walk, uint64_t address, uint64_t stack)
{
	walk->registers.known = walk->leaf_registers = 0;
	registers_set(&walk->registers, REGISTER_PC, address);
	registers_set(&walk->registers, walk->isa->stack_pointer, stack);
	walk->interrupted = walk->by_way_out = false;
}

static enum outcome step_by_record(struct walk *walk)
{
	const uint64_t word = walk->isa->word;
	uint64_t record, next, address;

	if (!frame_pointer(walk, &record))
		return STUCK;
	if (!record)
		return walk->by_record && walk->in_image &&
				       !(walk->row.flags & UNWIND_SWITCHES_STACK)
			       ? AT_ENTRY
			       : STUCK;
	if (!read_word(walk, record, &next) || !read_word(walk, record + word, &address))
		return OUT_OF_STACK;
	if (record % word || (record < stack_pointer(walk) && !walk->by_record))
		return STUCK;
	/* A chain may move to another stack, but within the copy it only climbs. */
	if (next <= record && next >= walk->stack_start)
		return STUCK;
	enter_caller(walk, address, record + 2 * word);
	registers_set(&walk->registers, walk->isa->frame_pointer, next);
	walk->by_record = true;
	return STEPPED;
}

static enum outcome step_by_signal(struct walk *walk)
{
	const uint64_t context = stack_pointer(walk) + (uint64_t)walk->row.cfa_offset;

	if (!isa_read_signal(walk->isa, stack_from(walk, context), &walk->registers))
		return STUCK;
	walk->interrupted = true;
	walk->by_record = false;
	return STEPPED;
}

static bool is_in_red_zone(const struct walk *walk, uint64_t address)
{
	return walk->interrupted && walk->isa->word == 8 && !walk->isa->link_register &&
	       stack_pointer(walk) - address - 1 < RED_ZONE;
}

/* `cfa` comes with the address from which it is to be read. */
static bool read_indirect_cfa(const struct walk *walk, uint64_t *cfa)
{
	const uint64_t address = *cfa;

	if (read_word(walk, address, cfa)) {
		*cfa += (uint64_t)walk->row.cfa_addend;
		return true;
	}
	return is_in_red_zone(walk, address) &&
	       red_zone_find_cfa(walk->unwinder, &walk->row, walk->registers.values[REGISTER_PC],
				 stack_pointer(walk), stack_from(walk, stack_pointer(walk)), cfa);
}

static enum outcome find_cfa(const struct walk *walk, uint64_t *cfa)
{
	const struct unwind_row *row = &walk->row;
	uint64_t record;

	/* On arm64 a record can be anywhere in its frame, so it does not give the caller's sp. */
	if (walk->by_record && walk->isa->link_register && saves_frame_record(walk) &&
	    frame_pointer(walk, &record)) {
		*cfa = record - (uint64_t)row->rules[UNWIND_FRAME_POINTER].value;
		return STEPPED;
	}
	if (!registers_get(&walk->registers, row->cfa_register, cfa))
		return STUCK;
	*cfa += (uint64_t)row->cfa_offset;
	if (row->flags & UNWIND_CFA_INDIRECT && !read_indirect_cfa(walk, cfa))
		return OUT_OF_STACK;
	if (row->flags & UNWIND_CFA_PLT &&
	    (int16_t)(walk->registers.values[REGISTER_PC] % 16) >= row->cfa_addend)
		*cfa += walk->isa->word;
	return STEPPED;
}

/* `number` is the register that the slot stands for. */
static bool restore(const struct walk *walk, enum unwind_slot slot, uint32_t number, uint64_t cfa,
		    uint64_t *value)
{
	const struct unwind_rule rule = walk->row.rules[slot];
	uint64_t address = cfa;

	if (rule.place == UNWIND_UNCHANGED)
		return registers_get(&walk->registers, number, value);
	if (rule.place == UNWIND_IN_REGISTER)
		return registers_get(&walk->registers, (uint32_t)rule.value, value);
	if (rule.place != UNWIND_AT_CFA &&
	    (rule.place != UNWIND_AT_FRAME_POINTER || !frame_pointer(walk, &address)))
		return false;
	address += (uint64_t)rule.value;
	/* The copy has the red zone of code that a signal handler has interrupted. */
	if (is_in_red_zone(walk, address) && read_word(walk, address, value))
		return true;
	/* Epilogues pop registers without saying so. */
	if (walk->interrupted && address < stack_pointer(walk))
		return registers_get(&walk->registers, number, value);
	return read_word(walk, address, value);
}

/* Whether code that implies a frame pointer has set it for the frame at `cfa`. */
static bool implied_record_is_set(const struct walk *walk, uint64_t cfa)
{
	const uint64_t word = walk->isa->word;
	const bool below = walk->isa->link_register;
	uint64_t record;

	if (!walk->interrupted)
		return true;
	return frame_pointer(walk, &record) &&
	       record == (below ? stack_pointer(walk) - word : cfa - 2 * word) &&
	       (!below || cfa != stack_pointer(walk));
}

/* Gives the caller its values of the other preserved registers, and returns which are known. */
static uint64_t restore_saved(struct walk *walk, uint64_t cfa)
{
	struct registers *registers = &walk->registers;
	uint64_t known = 0;

	for (uint32_t i = 0; i < walk->isa->saved_count; i++) {
		const uint32_t number = walk->isa->first_saved + i;
		const uint64_t words = unwind_saved_at(&walk->row, i);
		const bool is_in_frame = words > UNWIND_SAVED_IN_FRAME;
		uint64_t address = cfa;

		if (words == UNWIND_SAVED_LOST || (is_in_frame && !frame_pointer(walk, &address)))
			continue;
		address -= (is_in_frame ? words - UNWIND_SAVED_IN_FRAME : words) * walk->isa->word;
		if (words == UNWIND_NOT_SAVED || address < stack_pointer(walk))
			known |= registers->known & UINT64_C(1) << number;
		else if (read_word(walk, address, &registers->values[number]))
			known |= UINT64_C(1) << number;
	}
	return known;
}

/*
 * Go's assembly, as for its hashes, may use the frame pointer for data. Its frame still holds the
 * caller's, which can be recognised, since the table says where the caller's record is.
 */
static void recover_implied_record(struct walk *walk, uint64_t cfa)
{
	const uint64_t record_size = 2 * (uint64_t)walk->isa->word;
	uint64_t saved;

	if (walk->interrupted || walk->by_record || walk->isa->link_register ||
	    walk->row.flags & UNWIND_SWITCHES_STACK)
		return;
	if (read_word(walk, stack_pointer(walk) - record_size, &saved) &&
	    saved == cfa - record_size)
		registers_set(&walk->registers, walk->isa->frame_pointer, saved);
}

/*
 * Assembly, as for OpenSSL's AES-GCM, may keep its frame's address in a scratch register while it
 * calls a helper of its own. Returns whether the sampled value now stands in for that register.
 */
static bool borrow_leaf_register(struct walk *walk)
{
	const uint32_t number = walk->row.cfa_register;

	if (number >= REGISTER_PC || !walk->unwinder->call_site ||
	    !((walk->leaf_registers & ~walk->registers.known) >> number & 1))
		return false;
	registers_set(&walk->registers, number, walk->registers.values[number]);
	return true;
}

static bool is_return_address(const struct walk *walk, uint64_t address)
{
	const struct unwinder *unwinder = walk->unwinder;

	if (unwinder->call_site(unwinder->context, address).evidence == CALL_PRESENT)
		return true;
	const struct unwind_row *row = unwinder->look_up(unwinder->context, address).row;

	return row && row->kind == UNWIND_SIGNAL;
}

static enum outcome step_by_rules(struct walk *walk)
{
	const struct isa *isa = walk->isa;
	uint64_t cfa, address, frame = 0, base = 0;
	const bool is_borrowed = borrow_leaf_register(walk);
	const enum outcome found = find_cfa(walk, &cfa);

	if (found != STEPPED)
		return found;
	if (walk->row.flags & UNWIND_IMPLIED_FRAME_POINTER && implied_record_is_set(walk, cfa)) {
		recover_implied_record(walk, cfa);
		return step_by_record(walk);
	}
	/* Only interrupted code can have no frame at all, so every walk ends. */
	if (cfa < stack_pointer(walk) || (cfa == stack_pointer(walk) && !walk->interrupted))
		return STUCK;
	if (!restore(walk, UNWIND_RETURN_ADDRESS, REGISTER_NONE, cfa, &address))
		return OUT_OF_STACK;
	if (is_borrowed && !is_return_address(walk, address))
		return STUCK;
	/* Assembly that pushes without saying so has such rules, and may have pushed a zero. */
	if (!address)
		return has_exact_rules(walk) && !is_frameless(walk) ? AT_ENTRY : STUCK;
	const bool has_frame = restore(walk, UNWIND_FRAME_POINTER, isa->frame_pointer, cfa, &frame);
	const bool has_base = restore(walk, UNWIND_BASE_POINTER, isa->base_pointer, cfa, &base);
	const uint64_t saved = walk->unwinder->details ? restore_saved(walk, cfa) : 0;
	const uint64_t leaf_registers =
		walk->interrupted && is_frameless(walk) ? walk->registers.known : 0;

	enter_caller(walk, address, cfa);
	walk->leaf_registers = leaf_registers;
	walk->registers.known |= saved;
	registers_set(&walk->registers, has_frame ? isa->frame_pointer : REGISTER_NONE, frame);
	registers_set(&walk->registers, has_base ? isa->base_pointer : REGISTER_NONE, base);
	walk->by_record = false;
	return STEPPED;
}

/*
 * V8's bytecode handlers have neither a table nor a frame, so the frame record is that of the
 * function that they run, and following it would skip that function. Its return address, in
 * generated code, is on top of the stack.
 */
static bool step_to_generated_caller(struct walk *walk)
{
	uint64_t address, record;

	if (!walk->interrupted || walk->isa->link_register || !frame_pointer(walk, &record) ||
	    !read_word(walk, stack_pointer(walk), &address))
		return false;
	const struct unwind_code code = walk->unwinder->look_up(walk->unwinder->context, address);

	if (!code.mapped || code.row)
		return false;
	enter_caller(walk, address, stack_pointer(walk) + walk->isa->word);
	registers_set(&walk->registers, walk->isa->frame_pointer, record);
	return true;
}

/*
 * Assembly seldom has a table or a frame record. Guessed rules count if they lead to an address
 * that follows a call. A caller that seems to have no frame may only end in a call that never
 * returns, so it is believed only if its callee was seen to return.
 */
static bool step_by_way_out(struct walk *walk)
{
	const struct unwinder *unwinder = walk->unwinder;
	uint64_t record;

	if (!unwinder->way_out || walk->isa->word != 8 || walk->isa->link_register ||
	    walk->row.flags)
		return false;
	struct walk tried = *walk;

	tried.row = unwinder->way_out(unwinder->context, walk->registers.values[REGISTER_PC]);
	if (is_frameless(&tried) && !walk->interrupted && !walk->by_way_out)
		return false;
	if (tried.row.kind != UNWIND_RULES || step_by_rules(&tried) != STEPPED ||
	    !is_return_address(walk, tried.registers.values[REGISTER_PC]))
		return false;
	tried.by_record = saves_frame_record(&tried) && frame_pointer(walk, &record) &&
			  record + 2 * (uint64_t)walk->isa->word == stack_pointer(&tried);
	tried.by_way_out = true;
	*walk = tried;
	return true;
}

/* Other code without a table keeps frame records, unless its runtime knows better. */
static enum outcome step_without_table(struct walk *walk)
{
	const struct unwinder *unwinder = walk->unwinder;
	struct generated_caller caller = { 0 };

	if (walk->in_image && (step_to_generated_caller(walk) || step_by_way_out(walk)))
		return STEPPED;
	if (!unwinder->find_caller || walk->in_image)
		return step_by_record(walk);
	const struct generated_frame frame = { walk->frames[walk->depth - 1], walk->interrupted,
					       &unwinder->details[walk->depth - 1], walk->stack,
					       walk->stack_start };

	if (!unwinder->find_caller(unwinder->context, &frame, &caller))
		return step_by_record(walk);
	if (!caller.return_address || caller.stack_pointer < stack_pointer(walk))
		return STUCK;
	enter_caller(walk, caller.return_address, caller.stack_pointer);
	registers_set(&walk->registers, walk->isa->frame_pointer, caller.frame_pointer);
	walk->by_record = false;
	return STEPPED;
}

enum outcome walk_step(struct walk *walk)
{
	switch (walk->row.kind) {
	case UNWIND_RULES:
		return step_by_rules(walk);
	case UNWIND_NO_TABLE:
		return step_without_table(walk);
	case UNWIND_SIGNAL:
		return step_by_signal(walk);
	case UNWIND_OUTERMOST:
		return AT_ENTRY;
	default:
		return STUCK;
	}
}

struct unwind_shortfall walk_shortfall(const struct walk *walk)
{
	const uint64_t start = walk->stack_start + walk->stack.left;
	uint64_t end = 0;

	if (walk->row.kind == UNWIND_RULES)
		find_cfa(walk, &end);
	else if (frame_pointer(walk, &end))
		end += 2 * (uint64_t)walk->isa->word;
	return (struct unwind_shortfall){ start, end > start ? end - start : 0 };
}
