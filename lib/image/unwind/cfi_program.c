/*
 * Turns a function's call frame instructions into rows.
 *
 * The instructions are a small program. It describes the frame at the function's first address, and
 * then alternately advances the address and changes a rule. It is run once, and a row is written at
 * each advance. DWARF expressions are not evaluated: the few forms that compilers and linkers write
 * are recognised, and any other makes the row a dead end.
 */
#include <dwarf.h>
#include <elf.h>

#include "lib/image/unwind/cfi.h"

enum {
	DEEPEST_STATE = 8,
	PRIMARY_OPCODE = 0xc0,
	LAST_REGISTER = 31,
};

struct state {
	struct unwind_row row;
	bool cfa_known;
	bool return_lost;  /* the return address is somewhere that a rule cannot name */
	bool switch_stack; /* the caller's stack pointer is not the CFA, as in longjmp */
};

struct program {
	const struct cfi_machine *machine;
	const struct cfi_function *function;
	struct cfi_output *output;
	uint64_t location;
	struct state state, initial;
	struct state remembered[DEEPEST_STATE];
	size_t remembered_count;
};

void cfi_output_add(struct cfi_output *output, uint64_t end, const struct unwind_row *row)
{
	const size_t skipped = offsetof(struct unwind_row, cfa_offset);
	unwind_row_list *rows = output->rows;
	struct unwind_row *last = rows->count ? &rows->items[rows->count - 1] : NULL;
	struct unwind_row added = *row;

	added.start = output->from;
	added.end = end < output->to ? end : output->to;
	if (added.end <= added.start)
		return;
	output->from = added.end;
	if (last && last->end == added.start && added.start % UNWIND_PAGE &&
	    memcmp((char *)last + skipped, (char *)&added + skipped, sizeof added - skipped) == 0)
		last->end = added.end;
	else
		VECTOR_PUSH(rows, added);
}

static bool fits(int64_t value, uint32_t bits)
{
	return value >= -(INT64_C(1) << (bits - 1)) && value < INT64_C(1) << (bits - 1);
}

/*
 * On arm64, the table of glibc's lazy resolver omits the two words that the PLT pushed. Such a row
 * is recognised by a return address that is saved above the CFA, where no function may write.
 */
static void include_plt_words(struct unwind_row *row)
{
	struct unwind_rule *rule = &row->rules[UNWIND_RETURN_ADDRESS];

	if (rule->place == UNWIND_AT_CFA && rule->value == 8 && row->cfa_offset < INT16_MAX) {
		row->cfa_offset += 16;
		rule->value = -8;
	}
}

static void emit(struct program *program, uint64_t end)
{
	const struct state *state = &program->state;
	struct unwind_row row = state->row;

	if (program->machine->elf_machine == EM_AARCH64)
		include_plt_words(&row);
	if (state->return_lost || state->switch_stack || !state->cfa_known)
		row = (struct unwind_row){ .kind = UNWIND_DEAD_END };
	else if (row.rules[UNWIND_RETURN_ADDRESS].place == UNWIND_UNDEFINED)
		row = (struct unwind_row){ .kind = UNWIND_OUTERMOST };
	cfi_output_add(program->output, end < program->function->end ? end : program->function->end,
		       &row);
}

static void advance(struct program *program, uint64_t units)
{
	program->location += units * program->function->code_alignment;
	emit(program, program->location);
}

static int64_t factored(const struct program *program, uint64_t offset)
{
	return (int64_t)(offset * (uint64_t)program->function->data_alignment);
}

/* UNWIND_SLOTS for a register that rows do not restore. */
static enum unwind_slot slot_of(const struct program *program, uint64_t number)
{
	if (number == program->function->return_register)
		return UNWIND_RETURN_ADDRESS;
	if (number == program->machine->frame_pointer)
		return UNWIND_FRAME_POINTER;
	return number == program->machine->base_pointer ? UNWIND_BASE_POINTER : UNWIND_SLOTS;
}

static void note_saved(struct program *program, uint64_t number, enum unwind_place place,
		       int64_t value)
{
	const uint64_t index = number - program->machine->first_saved;
	uint64_t *saved = &program->state.row.saved;
	uint64_t words = place == UNWIND_UNCHANGED ? UNWIND_NOT_SAVED : UNWIND_SAVED_LOST;

	if (index >= program->machine->saved_count)
		return;
	const uint64_t below =
		value < 0 && value % 8 == 0 ? (uint64_t)(value / -8) : UNWIND_SAVED_LOST;

	if (place == UNWIND_AT_CFA && below < UNWIND_SAVED_IN_FRAME)
		words = below;
	if (place == UNWIND_AT_FRAME_POINTER && below < UNWIND_SAVED_LOST - UNWIND_SAVED_IN_FRAME)
		words = UNWIND_SAVED_IN_FRAME + below;
	*saved &= ~((uint64_t)UNWIND_SAVED_LOST << index * UNWIND_SAVED_BITS);
	*saved |= words << index * UNWIND_SAVED_BITS;
}

static void set_rule(struct program *program, uint64_t number, enum unwind_place place,
		     int64_t value)
{
	const enum unwind_slot slot = slot_of(program, number);
	const bool usable = fits(value, UNWIND_RULE_VALUE_BITS);

	note_saved(program, number, place, value);
	if (number == program->machine->stack_pointer)
		program->state.switch_stack = place == UNWIND_IN_REGISTER;
	if (slot == UNWIND_RETURN_ADDRESS)
		program->state.return_lost = !usable;
	if (slot != UNWIND_SLOTS)
		program->state.row.rules[slot] =
			usable ? (struct unwind_rule){ place, (int)value }
			       : (struct unwind_rule){ UNWIND_UNDEFINED, 0 };
}

static void lose_register(struct program *program, uint64_t number)
{
	set_rule(program, number, UNWIND_UNDEFINED, INT64_MAX);
}

static void restore_rule(struct program *program, uint64_t number)
{
	const enum unwind_slot slot = slot_of(program, number);
	const struct unwind_rule rule =
		slot == UNWIND_SLOTS ? (struct unwind_rule){ 0 } : program->initial.row.rules[slot];

	set_rule(program, number, rule.place, rule.value);
}

static void set_cfa(struct state *state, uint64_t number, int64_t offset)
{
	state->cfa_known = number <= LAST_REGISTER && fits(offset, 32);
	state->row.cfa_register = (uint16_t)number;
	state->row.cfa_offset = (int32_t)offset;
	state->row.cfa_addend = 0;
	state->row.flags = 0;
}

/* The tail of what linkers write for a lazy PLT: + (((pc & 15) >= N) << log2(word)). */
static bool match_plt(struct cursor tail, struct unwind_row *row)
{
	const uint8_t *code = tail.left == 9 ? cursor_bytes(&tail, 9) : NULL;

	if (!code || code[2] != DW_OP_lit15 || code[3] != DW_OP_and || code[5] != DW_OP_ge ||
	    code[7] != DW_OP_shl || code[8] != DW_OP_plus)
		return false;
	row->flags = UNWIND_CFA_PLT;
	row->cfa_addend = (int16_t)(code[4] - DW_OP_lit0);
	return true;
}

/* The tail of what code that realigns its stack has: a load, and perhaps an addition. */
static bool match_indirect(struct cursor tail, struct unwind_row *row)
{
	if (cursor_u8(&tail) != DW_OP_deref || (tail.left && cursor_u8(&tail) != DW_OP_plus_uconst))
		return false;
	const uint64_t addend = tail.left ? cursor_varint(&tail) : 0;

	row->flags = UNWIND_CFA_INDIRECT;
	row->cfa_addend = (int16_t)addend;
	return !tail.left && addend <= INT16_MAX;
}

static void set_cfa_expression(struct state *state, struct cursor expression)
{
	const uint64_t number = (uint64_t)cursor_u8(&expression) - DW_OP_breg0;

	set_cfa(state, number, cfi_read_signed(&expression));
	if (expression.left && !match_plt(expression, &state->row) &&
	    !match_indirect(expression, &state->row))
		state->cfa_known = false;
}

static void set_rule_expression(struct program *program, uint64_t number, struct cursor expression)
{
	const uint8_t operation = cursor_u8(&expression);
	const int64_t offset = cfi_read_signed(&expression);

	if (operation == DW_OP_breg0 + program->machine->frame_pointer && !expression.left)
		set_rule(program, number, UNWIND_AT_FRAME_POINTER, offset);
	else
		lose_register(program, number);
}

static struct cursor read_block(struct cursor *code)
{
	return cursor_part(code, cursor_varint(code));
}

/* The instructions whose first operand is a register. */
static bool run_register_instruction(struct program *program, uint8_t opcode, struct cursor *code)
{
	const uint64_t number = cursor_varint(code);

	switch (opcode) {
	case DW_CFA_offset_extended:
		set_rule(program, number, UNWIND_AT_CFA, factored(program, cursor_varint(code)));
		return true;
	case DW_CFA_offset_extended_sf:
		set_rule(program, number, UNWIND_AT_CFA,
			 factored(program, (uint64_t)cfi_read_signed(code)));
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		set_rule(program, number, UNWIND_AT_CFA, factored(program, -cursor_varint(code)));
		return true;
	case DW_CFA_restore_extended:
		restore_rule(program, number);
		return true;
	case DW_CFA_undefined:
		set_rule(program, number, UNWIND_UNDEFINED, 0);
		return true;
	case DW_CFA_same_value:
		set_rule(program, number, UNWIND_UNCHANGED, 0);
		return true;
	case DW_CFA_register:
		set_rule(program, number, UNWIND_IN_REGISTER, (int64_t)cursor_varint(code));
		return true;
	case DW_CFA_expression:
		set_rule_expression(program, number, read_block(code));
		return true;
	case DW_CFA_val_expression:
		read_block(code);
		lose_register(program, number);
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		cursor_varint(code);
		lose_register(program, number);
		return true;
	case DW_CFA_def_cfa:
		set_cfa(&program->state, number, (int64_t)cursor_varint(code));
		return true;
	case DW_CFA_def_cfa_sf:
		set_cfa(&program->state, number,
			factored(program, (uint64_t)cfi_read_signed(code)));
		return true;
	case DW_CFA_def_cfa_register:
		set_cfa(&program->state, number, program->state.row.cfa_offset);
		return true;
	default:
		return false;
	}
}

static bool run_extended_instruction(struct program *program, uint8_t opcode, struct cursor *code)
{
	struct state *state = &program->state;

	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* every return address is stripped of its signature */
		return true;
	case DW_CFA_GNU_args_size:
		cursor_varint(code);
		return true;
	case DW_CFA_advance_loc1:
		advance(program, cursor_u8(code));
		return true;
	case DW_CFA_advance_loc2:
		advance(program, cursor_u16(code));
		return true;
	case DW_CFA_advance_loc4:
		advance(program, cursor_u32(code));
		return true;
	case DW_CFA_def_cfa_offset:
		set_cfa(state, state->row.cfa_register, (int64_t)cursor_varint(code));
		return true;
	case DW_CFA_def_cfa_offset_sf:
		set_cfa(state, state->row.cfa_register,
			factored(program, (uint64_t)cfi_read_signed(code)));
		return true;
	case DW_CFA_def_cfa_expression:
		set_cfa_expression(state, read_block(code));
		return true;
	case DW_CFA_remember_state:
		if (program->remembered_count == DEEPEST_STATE)
			return false;
		program->remembered[program->remembered_count++] = *state;
		return true;
	case DW_CFA_restore_state:
		if (!program->remembered_count)
			return false;
		*state = program->remembered[--program->remembered_count];
		return true;
	default:
		return run_register_instruction(program, opcode, code);
	}
}

static bool run_instructions(struct program *program, struct cursor code)
{
	while (code.left && program->location < program->output->to) {
		const uint8_t opcode = cursor_u8(&code);
		const uint8_t operand = opcode & ~PRIMARY_OPCODE;

		if ((opcode & PRIMARY_OPCODE) == DW_CFA_advance_loc)
			advance(program, operand);
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_offset)
			set_rule(program, operand, UNWIND_AT_CFA,
				 factored(program, cursor_varint(&code)));
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_restore)
			restore_rule(program, operand);
		else if (!run_extended_instruction(program, opcode, &code))
			return false;
	}
	return !code.overrun;
}

void cfi_run(const struct cfi_machine *machine, const struct cfi_function *function,
	     struct cfi_output *output)
{
	struct program program = {
		.machine = machine,
		.function = function,
		.output = output,
		.location = function->start,
		.state.row.kind = UNWIND_RULES,
	};

	/* Until it is saved, an arm64 return address is in the register that stands for it. */
	if (machine->elf_machine == EM_AARCH64)
		set_rule(&program, function->return_register, UNWIND_IN_REGISTER,
			 (int64_t)function->return_register);
	const bool begun = run_instructions(&program, function->initial_instructions);

	program.initial = program.state;
	if (!begun || !run_instructions(&program, function->instructions))
		program.state.cfa_known = false;
	emit(&program, function->end);
}
