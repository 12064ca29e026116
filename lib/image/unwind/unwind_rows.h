/*
 * Call frame information, reduced to plain rows that can be cached and sent between processes.
 *
 * Registers have their DWARF numbers. The canonical frame address (CFA) is the caller's stack
 * pointer. Rows have full rules only for the registers that compilers base a CFA on in the body of
 * a function. Of the others that a call preserves, they say only where in the frame they are saved.
 */
#pragma once

#include <stdint.h>

#include "lib/base/vector.h"
#include "lib/image/elf/elf_image.h"

enum unwind_kind {
	UNWIND_NO_TABLE,  /* nothing is known: try the frame pointer */
	UNWIND_RULES,     /* the row's rules lead to the caller */
	UNWIND_OUTERMOST, /* a thread's entry point */
	UNWIND_SIGNAL,    /* a signal trampoline: the kernel's context is `cfa_offset` above sp */
	UNWIND_DEAD_END,  /* the table says something that a row cannot */
};

enum unwind_flag {
	/* The CFA is `cfa_addend` plus the word at the address that register and offset give. */
	UNWIND_CFA_INDIRECT = 1,
	/* A lazy PLT entry, which has pushed a word once `cfa_addend` of its 16 bytes have run. */
	UNWIND_CFA_PLT = 2,
	/* The code keeps a frame pointer whenever it has a frame, but the rules do not say so. */
	UNWIND_IMPLIED_FRAME_POINTER = 4,
	/* Recognised from instructions that no call returns to; for a caller, there is no table. */
	UNWIND_INTERRUPTED_ONLY = 8,
	/*
	 * The code calls others on a different stack than its own, so a zero frame pointer here
	 * does not mark the stack's beginning.
	 */
	UNWIND_SWITCHES_STACK = 16,
	/*
	 * The code has left the fiber from which such a switch came. That fiber may be running in
	 * another thread by now.
	 */
	UNWIND_LEAVES_FIBER = 32,
};

enum unwind_slot {
	UNWIND_RETURN_ADDRESS,
	UNWIND_FRAME_POINTER,
	UNWIND_BASE_POINTER, /* rbx, ebx or x19, which some code uses to realign its stack */
	UNWIND_SLOTS
};

enum unwind_place {
	UNWIND_UNCHANGED,
	UNWIND_UNDEFINED,
	UNWIND_AT_CFA,           /* saved at the CFA plus `value` */
	UNWIND_AT_FRAME_POINTER, /* saved at the frame pointer plus `value` */
	UNWIND_IN_REGISTER,      /* held in register number `value` */
};

enum {
	UNWIND_RULE_VALUE_BITS = 29,
	/*
	 * Rows are made for this much code at a time, because a request to the sandbox costs more
	 * than making them.
	 */
	UNWIND_PAGE = 16384
};

/* Where the caller's value of a register is. */
struct unwind_rule {
	unsigned int place : 3;
	signed int value : UNWIND_RULE_VALUE_BITS;
};

/* How to find the caller from code at offsets [start, end). Holds no pointers and no padding. */
struct unwind_row {
	uint64_t start, end;
	int32_t cfa_offset;
	int16_t cfa_addend;
	uint16_t cfa_register;
	uint16_t kind, flags;
	struct unwind_rule rules[UNWIND_SLOTS];
	uint64_t saved; /* read it through unwind_saved_at */
};

_Static_assert(sizeof(struct unwind_row) == 48, "rows are compared and sent as bytes");

/* The other registers that a call preserves: r12 to r15 on x86-64, and x20 to x28 on arm64. */
enum {
	UNWIND_SAVED_BITS = 7,
	UNWIND_NOT_SAVED = 0,
	UNWIND_SAVED_LOST = (1 << UNWIND_SAVED_BITS) - 1,
	/* Added to a count from the frame pointer, which code that realigns its stack uses. */
	UNWIND_SAVED_IN_FRAME = UNWIND_SAVED_LOST - 16,
};

/* How many words below the CFA one of them is saved, unless one of the values above applies. */
static inline uint32_t unwind_saved_at(const struct unwind_row *row, uint32_t index)
{
	return row->saved >> index * UNWIND_SAVED_BITS & UNWIND_SAVED_LOST;
}

typedef VECTOR(struct unwind_row) unwind_row_list;

/*
 * Appends adjoining rows in ascending order that cover exactly the aligned UNWIND_PAGE bytes around
 * `offset`. Code with no unwind information gets a row that says so.
 */
void elf_image_unwind_rows(struct elf_image *image, uint64_t offset, unwind_row_list *rows);
