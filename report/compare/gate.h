/* --fail-above: what is slower by more than a given percentage, beyond noise. */
#pragma once

#include "report/compare/comparison.h"

struct gate {
	double percent;
	text_list failures; /* a sentence for each */
};

/* Fails if the sides cannot be judged, which must never pass for a success. Checks the totals. */
bool gate_open(struct gate *gate, const struct comparison *comparison, struct error *err);
void gate_check(struct gate *gate, const char *name, const struct change *change);
void gate_free(struct gate *gate);
