/* Finds where a function's instructions begin, leaving out every place that is in doubt. */
#pragma once

#include "lib/base/vector.h"
#include "lib/image/code/instruction.h"

struct function_code {
	enum instruction_set set;
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	bool size_is_exact; /* or else it only says where the next symbol begins */
};

struct placed_instruction {
	uint64_t address;
	struct instruction decoded;
};

typedef VECTOR(struct placed_instruction) instruction_list;

/* Appends the certain instructions in ascending order. No two of them overlap. */
void function_code_instructions(const struct function_code *code, instruction_list *instructions);
