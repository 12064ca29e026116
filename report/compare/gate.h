/* --fail-above: what is slower by more than a given percentage, beyond noise. */
#pragma once

#include "report/compare/comparison.h"

struct gate {
	double percent;
	text_list failures; /* a sentence for each */
	char *blind_spot;   /* why it may fail and yet cannot pass; or NULL */
};

/*
 * Fails if the sides cannot be judged, which must never pass for a success. Checks the totals.
 * `reads` are the view's own, so that the format of the report makes no difference.
 */
bool gate_open(struct gate *gate, const struct comparison *comparison,
	       const struct profile_reads *reads, struct error *err);
void gate_check(struct gate *gate, const char *name, const struct change *change);
/* After the last check: fails if nothing was slower, but too much is missing to be sure. */
bool gate_close(const struct gate *gate, struct error *err);
void gate_free(struct gate *gate);
