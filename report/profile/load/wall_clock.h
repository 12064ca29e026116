/* What a profile of elapsed time needs beyond one of CPU time. */
#pragma once

#include "report/profile/load/selection.h"

/* If the tally has WALL_CLOCK but was read with too little, asks for more and returns true. */
bool wall_clock_read_more(struct profile *profile);
/*
 * Before any sample is taken: leaves out WAKER_CLOCK unless it is asked for, and sets idle threads
 * aside.
 */
void wall_clock_select(struct selection *selection);
/* Afterwards: says in the heading how the time divides among the states. */
void wall_clock_describe(struct profile *profile);

/* The first frame outside the kernel and the libraries that only carry out a wait or a wake-up. */
uint32_t wall_clock_caller(struct profile *profile, struct tally_frame leaf);
