/*
 * Making `current` the `previous` session, but only once the new recording is sure to start.
 *
 * The old `current` is first set aside under a third name. If the recording then starts, it
 * replaces `previous`; if not, it goes back. One that a crash left aside is picked up next time.
 */
#pragma once

#include "lib/base/error.h"

/* All zeroes is a rotation that has not begun: finishing or undoing it does nothing. */
struct rotation {
	char *current, *aside, *previous;
};

bool rotation_begin(struct rotation *rotation, const char *directory, struct error *err);
/* Each ends the rotation. Close the new session before undoing. */
bool rotation_finish(struct rotation *rotation, struct error *err);
bool rotation_undo(struct rotation *rotation, struct error *err);
