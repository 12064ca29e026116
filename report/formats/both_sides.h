/* The stacks of a comparison's two sides, for formats that leave the comparing to their reader. */
#pragma once

#include "report/views/view.h"

struct both_sides {
	/*
	 * They have the same measures: those that both sides have. Unless shares are compared, the
	 * old values are scaled to the new side's number of runs or length, and to its rate.
	 */
	struct stack_set sets[SIDE_COUNT];
};

/* `sides` is for both_sides_free either way. */
bool both_sides_build(struct both_sides *sides, const struct view *view,
		      const struct report *report, struct error *err);
void both_sides_free(struct both_sides *sides);

/*
 * Replaces `functions` with those of the stack that ends in `leaf`, leaf first, and without those
 * that the other build has inlined. False if it was truncated.
 */
bool both_sides_stack(const struct comparison *comparison, struct profile *profile,
		      struct tally_frame leaf, number_list *functions);
