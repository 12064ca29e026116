/* Running objdump, or $OBJDUMP, with no shell in between. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/text.h"

struct disassembly_request {
	const char *path;
	uint64_t start, end; /* link-time addresses */
	/* In a module, where every section starts at 0: the section, and the address to give it. */
	const char *section;
	uint64_t section_address;
	/* For a file with no sections: its machine, and its code's addresses less their offsets. */
	const char *bare_machine;
	uint64_t bare_shift;
	const text_list *arguments;

	/* Gets each instruction, after any lines that further arguments put before it. */
	void (*take)(void *context, uint64_t address, const text_list *before, const char *line);
	void *context;
};

/* The error's code is ENOENT if objdump is not installed. */
bool objdump_disassemble(const struct disassembly_request *request, struct error *err);
