/* --frames: which of a stack's native and source frames a profile shows. */
#pragma once

#include "lib/store/timeline.h"
#include "report/profile/settings.h"

/* Whether the choice may move samples to source frames, so that their stacks must be read. */
bool source_frames_appear(const struct tally *tally, enum frames_shown shown);
/*
 * Rewrites the stacks, and the leaves of counts and bins. Counts keep their numbers, but several
 * may now have one key, so nothing may be added to them or looked up in them afterwards.
 */
void source_frames_choose(struct tally *tally, struct session_timeline *timeline,
			  enum frames_shown shown);
