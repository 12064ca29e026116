/*
 * One side of a comparison: which runs it has, how they form trials, and how long they took.
 * comparison_new calls the functions that fill a side in, in the order in which they stand here.
 */
#pragma once

#include "report/compare/comparison.h"

const struct run *side_run(const struct comparison_side *side, uint32_t number);

/* Sets `runs` and `is_repeated`. */
void side_find_runs(struct comparison_side *side);
double side_seconds_covered(const struct comparison_side *side);
/*
 * The first basis that is valid for all of the side's runs. Where one is valid, so are the later
 * ones.
 */
enum basis side_soundest_basis(const struct comparison_side *side);
/* Sets `trial_of_run`, `trial_count` and `weights`. */
void side_form_trials(struct comparison_side *side, enum basis basis);
/* Sets `seconds`, `elapsed`, `cpu`, `load` and `crowding`. */
void side_find_times(struct comparison_side *side);
