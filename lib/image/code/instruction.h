/* Decodes one machine instruction, as far as following the flow of control needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum instruction_set {
	INSTRUCTIONS_UNKNOWN,
	INSTRUCTIONS_X86_64,
	INSTRUCTIONS_X86_32,
	INSTRUCTIONS_ARM64,
};

enum control_flow {
	FLOW_NEXT, /* an ordinary instruction, or a system call */
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_BRANCH, /* a conditional jump */
	FLOW_RETURN,
	FLOW_STOP, /* a trap, or a return from an interrupt */
};

struct instruction {
	uint32_t length;
	enum control_flow flow;
	bool is_direct;     /* a call, jump or branch that goes to `target` */
	bool authenticates; /* a call, jump or return that checks an arm64 pointer's signature */
	uint64_t target;
	uint64_t reference; /* a fixed address that it may use for data; or 0 */
};

/*
 * The set for an ELF header's e_machine. It is unknown if this build cannot decode it: arm64 can
 * be decoded everywhere, and x86 only with Zydis.
 */
enum instruction_set instruction_set_of(uint32_t elf_machine);
/*
 * Decodes the instruction at the start of `bytes`, which lie at `address`. False if it is cut short
 * or, on x86, invalid. On arm64, any four bytes that do not change the flow count as ordinary.
 */
bool instruction_decode(enum instruction_set set, const uint8_t *bytes, size_t size,
			uint64_t address, struct instruction *instruction);
