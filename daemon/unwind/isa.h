/* How each instruction set presents its registers. They are kept under their DWARF numbers. */
#pragma once

#include "daemon/unwind/unwind.h"

enum {
	REGISTER_PC = 32, /* past every DWARF number that a row can use */
	REGISTER_COUNT,
	REGISTER_NONE = REGISTER_COUNT,
};

struct registers {
	uint64_t values[REGISTER_COUNT];
	uint64_t known; /* bit N is set if values[N] is known */
};

/* A sequence of words that hold registers, some of them REGISTER_NONE. */
struct register_order {
	const uint8_t *numbers;
	size_t count;
};

struct isa {
	uint8_t word;
	uint8_t stack_pointer, frame_pointer, base_pointer;
	uint8_t first_saved, saved_count; /* the registers of unwind_saved_at */
	bool link_register;               /* a call leaves the stack pointer alone */
	uint64_t address_mask;            /* strips a code address of its signature */
	struct register_order sampled, signal_context;
};

/* For a task with the given PERF_SAMPLE_REGS_ABI_; NULL if its stacks cannot be unwound. */
const struct isa *isa_find(enum unwind_machine kind, uint64_t abi);
void isa_read_sample(const struct isa *isa, const struct record_sample *sample,
		     struct registers *registers);
/* `context` holds what the kernel saved when it delivered a signal. */
bool isa_read_signal(const struct isa *isa, struct cursor context, struct registers *registers);

static inline bool registers_get(const struct registers *registers, uint32_t number,
				 uint64_t *value)
{
	if (number >= REGISTER_COUNT || !(registers->known >> number & 1))
		return false;
	*value = registers->values[number];
	return true;
}

static inline void registers_set(struct registers *registers, uint32_t number, uint64_t value)
{
	if (number < REGISTER_COUNT) {
		registers->values[number] = value;
		registers->known |= UINT64_C(1) << number;
	}
}
