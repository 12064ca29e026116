/* Inside the unwinder: the state of a walk, which unwind.c and step.c share. */
#pragma once

#include "daemon/unwind/isa.h"

enum outcome {
	STEPPED,
	AT_ENTRY,
	STUCK,
	OUT_OF_STACK
};

struct walk {
	const struct unwinder *unwinder;
	const struct isa *isa;
	struct cursor stack;
	uint64_t stack_start, sampled_frame_pointer;
	struct cursor chain; /* the kernel's return addresses, without the program counter */
	struct registers registers;
	uint64_t leaf_registers; /* those that a frameless leaf, just left, may not have changed */
	bool interrupted;        /* the program counter is exact, and no return address */
	bool by_record;          /* the last step followed a frame record */
	bool by_way_out;         /* the last step followed code to its return */
	uint64_t *frames;
	uint32_t depth, most;
	struct unwind_row row; /* the unwind row of the last frame */
	bool in_image;         /* that frame is in a file, and not in generated code */
	bool by_table;         /* that frame's address was found through an unwind table */
	bool left_fiber;       /* some frame so far has UNWIND_LEAVES_FIBER */
};

/* These two are in step.c. The first moves the registers from the last frame to its caller. */
enum outcome walk_step(struct walk *walk);
/* The rest of the last frame, as far as its rules or its frame record say where it ends. */
struct unwind_shortfall walk_shortfall(const struct walk *walk);

/* Whether the last frame's rules are those of a function that has not touched the stack. */
static inline bool is_frameless(const struct walk *walk)
{
	const struct isa *isa = walk->isa;

	return walk->row.cfa_register == isa->stack_pointer &&
	       walk->row.cfa_offset == (isa->link_register ? 0 : isa->word) &&
	       !(walk->row.flags & UNWIND_CFA_INDIRECT);
}

/* Go's runtime fakes calls, so its tables do not count. */
static inline bool has_exact_rules(const struct walk *walk)
{
	return walk->isa && walk->row.kind == UNWIND_RULES &&
	       !(walk->row.flags & UNWIND_IMPLIED_FRAME_POINTER);
}

static inline struct cursor stack_from(const struct walk *walk, uint64_t address)
{
	struct cursor stack = walk->stack;

	cursor_bytes(&stack, address - walk->stack_start);
	return stack;
}

static inline bool read_word(const struct walk *walk, uint64_t address, uint64_t *value)
{
	struct cursor stack = stack_from(walk, address);

	*value = walk->isa->word == 4 ? cursor_u32(&stack) : cursor_u64(&stack);
	return !stack.overrun;
}

/* Always known: a walk does not start without it, and every step sets it. */
static inline uint64_t stack_pointer(const struct walk *walk)
{
	return walk->registers.values[walk->isa->stack_pointer];
}

static inline bool frame_pointer(const struct walk *walk, uint64_t *value)
{
	return registers_get(&walk->registers, walk->isa->frame_pointer, value);
}

static inline bool saves_frame_record(const struct walk *walk)
{
	const struct unwind_rule *rules = walk->row.rules;

	return rules[UNWIND_FRAME_POINTER].place == UNWIND_AT_CFA &&
	       rules[UNWIND_RETURN_ADDRESS].place == UNWIND_AT_CFA &&
	       rules[UNWIND_RETURN_ADDRESS].value ==
		       rules[UNWIND_FRAME_POINTER].value + walk->isa->word;
}
