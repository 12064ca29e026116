/*
 * Making `current` the `previous` session, but only once the new recording is worth keeping.
 *
 * The old `current` is first set aside under a third name. If the recording is then kept, the old
 * one becomes `previous`, and the session that had that name goes into the history. If not, it goes
 * back. One that a crash left aside is picked up next time.
 */
#pragma once

#include "lib/base/error.h"

/* All zeroes is a rotation that has not begun: finishing or undoing it does nothing. */
struct rotation {
	const char *directory; /* the caller's, which must outlive the rotation */
	char *current, *aside, *previous;
};

bool rotation_begin(struct rotation *rotation, const char *directory, struct error *err);
/* Each ends the rotation. Close the new session before undoing. */
bool rotation_finish(struct rotation *rotation, struct error *err);
bool rotation_undo(struct rotation *rotation, struct error *err);
