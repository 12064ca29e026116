/*
 * A breakpoint that is written into data, or into the middle of an instruction, corrupts the
 * program. So two readings of a function are compared.
 *
 * The walk follows direct jumps from the entry. What it reaches is code, but it misses the cases of
 * a jump table and the handlers of exceptions. The sweep decodes from the first byte to the last.
 * It finds those, but would also take a table in hand-written assembly for code.
 *
 * The sweep is believed only if the function looks as a compiler would have made it: it decodes
 * exactly to its end, every jump within it lands on a boundary, nothing takes an address inside it,
 * and it has a call or an indirect jump that explains code which the walk cannot reach.
 */
#include "lib/image/code/boundaries.h"

#include "lib/base/memory.h"

/* What is known about each byte. */
enum {
	SWEPT = 1,       /* the sweep found an instruction that begins here */
	WALKED = 2,      /* the walk found an instruction that begins here */
	INTERIOR = 4,    /* it is a later byte of an instruction that the walk found */
	JUMPED_TO = 8,   /* an instruction that the sweep found jumps here */
	REFERENCED = 16, /* an instruction takes its address */
};

static bool decode_at(const struct function_code *code, size_t at, struct instruction *instruction)
{
	return instruction_decode(code->set, code->bytes + at, code->size - at, code->address + at,
				  instruction);
}

static void mark(const struct function_code *code, uint8_t *marks, uint64_t address, uint8_t what)
{
	if (address > code->address && address - code->address < code->size)
		marks[address - code->address] |= what;
}

/* Returns whether the sweep is consistent with itself. */
static bool sweep(const struct function_code *code, uint8_t *marks)
{
	struct instruction found;

	for (size_t at = 0; at < code->size; at += found.length) {
		if (!decode_at(code, at, &found))
			return false;
		marks[at] |= SWEPT;
		mark(code, marks, found.reference, REFERENCED);
		/* A call within a function is a way to learn an address, as 32-bit code does. */
		if (found.is_direct)
			mark(code, marks, found.target,
			     found.flow == FLOW_CALL ? REFERENCED : JUMPED_TO);
	}
	for (size_t at = 0; at < code->size; at++)
		if (marks[at] & REFERENCED || (marks[at] & (JUMPED_TO | SWEPT)) == JUMPED_TO)
			return false;
	return true;
}

/* A call may never return, so data or the next function may follow it. */
static bool goes_on(const struct function_code *code, const struct instruction *instruction,
		    uint8_t next_marks)
{
	if (instruction->flow == FLOW_CALL)
		return code->size_is_exact && !(next_marks & REFERENCED);
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH;
}

/* Returns whether control may also go to places that the walk cannot see. */
static bool walk(const struct function_code *code, uint8_t *marks)
{
	AUTO_VECTOR VECTOR(size_t) pending = { 0 };
	bool has_hidden_edges = false;
	struct instruction found;

	VECTOR_PUSH(&pending, 0);
	while (pending.count) {
		const size_t at = pending.items[--pending.count];

		if (at >= code->size || marks[at] & WALKED || !decode_at(code, at, &found))
			continue;
		marks[at] |= WALKED;
		for (size_t i = 1; i < found.length; i++)
			marks[at + i] |= INTERIOR;
		has_hidden_edges |=
			found.flow == FLOW_CALL || (found.flow == FLOW_JUMP && !found.is_direct);
		if (found.is_direct && found.flow != FLOW_CALL)
			VECTOR_PUSH(&pending, found.target - code->address);
		if (goes_on(code, &found, marks[at + found.length]))
			VECTOR_PUSH(&pending, at + found.length);
	}
	return has_hidden_edges;
}

void function_code_instructions(const struct function_code *code, instruction_list *instructions)
{
	AUTO_FREE uint8_t *marks = xcalloc(code->size + 1, 1);
	const bool is_consistent = sweep(code, marks);
	const bool has_hidden_edges = walk(code, marks);
	const uint8_t wanted =
		is_consistent && has_hidden_edges && code->size_is_exact ? SWEPT : WALKED;

	for (size_t at = 0; at < code->size; at++) {
		struct placed_instruction placed = { .address = code->address + at };

		if ((marks[at] & (wanted | INTERIOR)) == wanted &&
		    decode_at(code, at, &placed.decoded))
			VECTOR_PUSH(instructions, placed);
	}
}
