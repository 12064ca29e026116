/*
 * The kernel copies a stack from the stack pointer upwards. Code that realigns its stack, such as
 * OpenSSL's SHA-2, may keep the old stack pointer below that. The frame's return address is in the
 * copy, but so are stale ones, in the frame's unused parts. Two things can single it out:
 *
 * - It follows a call to this very function. Only a leaf can use the red zone, so no live frame
 *   further up has made such a call, and of several the highest is the live one.
 * - The frame holds another copy of the old stack pointer, which points at it.
 */
#include "daemon/unwind/red_zone.h"

#include <sys/param.h>

enum {
	LARGEST_FRAME = 4096,
	WORD = sizeof(uint64_t),
};

static uint64_t word_at(struct cursor stack, uint64_t distance)
{
	cursor_bytes(&stack, distance);
	return cursor_u64(&stack);
}

static bool find_call_to(const struct unwinder *unwinder, uint64_t pc, struct cursor stack,
			 uint64_t *slot)
{
	const struct call_site own = unwinder->call_site(unwinder->context, pc);

	for (*slot = stack.left - stack.left % WORD; *slot;) {
		*slot -= WORD;
		const uint64_t callee =
			unwinder->call_site(unwinder->context, word_at(stack, *slot)).callee;

		if (callee && (callee == own.function_place || callee == own.function_name))
			return true;
	}
	return false;
}

/* `to_slot` leads from the saved stack pointer's value to the slot's distance in the copy. */
static bool find_second_copy(const struct unwinder *unwinder, struct cursor stack, uint64_t to_slot,
			     uint64_t *slot)
{
	for (uint64_t at = 0; at < stack.left; at += WORD) {
		*slot = word_at(stack, at) + to_slot;
		if (*slot > at && *slot < stack.left && *slot % WORD == 0 &&
		    unwinder->call_site(unwinder->context, word_at(stack, *slot)).evidence ==
			    CALL_PRESENT)
			return true;
	}
	return false;
}

bool red_zone_find_cfa(const struct unwinder *unwinder, const struct unwind_row *row, uint64_t pc,
		       uint64_t stack_pointer, struct cursor stack, uint64_t *cfa)
{
	const struct unwind_rule rule = row->rules[UNWIND_RETURN_ADDRESS];
	const uint64_t to_slot = (uint64_t)(row->cfa_addend + rule.value) - stack_pointer;
	uint64_t slot;

	stack.left = MIN(stack.left, LARGEST_FRAME);
	if (!unwinder->call_site || rule.place != UNWIND_AT_CFA ||
	    (!find_call_to(unwinder, pc, stack, &slot) &&
	     !find_second_copy(unwinder, stack, to_slot, &slot)))
		return false;
	*cfa = stack_pointer + slot - (uint64_t)rule.value;
	return true;
}
