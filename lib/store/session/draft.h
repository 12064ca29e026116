/* A copy of a session under a temporary name, which takes its real name only once it is whole. */
#pragma once

#include "lib/base/error.h"

struct draft {
	char *path; /* NULL once it has its real name */
	int fd;
};

/*
 * Copies what `from` and any annex had committed into a single file beside `to`, which only its
 * owner can read. Discard the draft afterwards, even on failure.
 */
bool draft_copy(struct draft *draft, const char *from, const char *to, struct error *err);
/* Gives it the name `to`, and the writer's lock until it is discarded. */
bool draft_publish(struct draft *draft, const char *to, bool replace, struct error *err);
/* Closes it, and removes it unless it was published. */
void draft_discard(struct draft *draft);
