/* Walks a copy of a user stack. The rows come from a sandbox, so they are not trusted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "daemon/records/record.h"
#include "daemon/runtimes/native_frame.h"
#include "lib/image/unwind/call_sites.h"
#include "lib/image/unwind/unwind_rows.h"

enum unwind_machine {
	UNWIND_X86_64,
	UNWIND_ARM64,
	UNWIND_OTHER
};

struct unwind_code {
	bool mapped;                  /* the address is in an executable mapping */
	const struct unwind_row *row; /* NULL with no table; valid until the next look-up */
};

/* What a walk needed from beyond the end of the copy. */
struct unwind_shortfall {
	uint64_t start, size;
};

struct unwinder {
	enum unwind_machine machine;
	struct unwind_code (*look_up)(void *context, uint64_t address);
	void *context;
	/* Optional, and slow the first time for each address. */
	struct call_site (*call_site)(void *context, uint64_t address);
	/* Likewise, and it needs `call_site`. Guesses the rules of code that has no table. */
	struct unwind_row (*way_out)(void *context, uint64_t address);
	struct native_frame *details; /* if not NULL, gets an entry for each frame */
	/* Optional, and only with `details`. False if it does not know the code. */
	bool (*find_caller)(void *context, const struct generated_frame *frame,
			    struct generated_caller *caller);
	struct unwind_shortfall *shortfall; /* if not NULL, is set when the copy runs out */
};

/* The value for sample_regs_user. */
uint64_t unwind_register_mask(enum unwind_machine machine);

/*
 * Fills `frames`, innermost first, starting with the user program counter. A return address is
 * stored less one, so that each frame lies inside the instruction that it stands for. Uses the
 * sample's registers and stack copy where it has them, and the user part of the kernel's
 * frame-pointer chain otherwise. Returns the depth; `whole` says that the walk ended at the
 * entry point of a thread or a fiber.
 */
uint32_t unwind_user_stack(const struct unwinder *unwinder, const struct record_sample *sample,
			   uint64_t *frames, uint32_t most, bool *whole);

#if defined(__x86_64__)
#define NATIVE_MACHINE UNWIND_X86_64
#else
#define NATIVE_MACHINE UNWIND_ARM64
#endif
