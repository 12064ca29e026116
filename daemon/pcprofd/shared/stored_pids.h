/*
 * The processes of a stored --pid may have exited by the time the daemon starts. Those that have
 * are forgotten, but never the last: an empty list would mean the whole system.
 */
#pragma once

#include "lib/config/setup.h"

/*
 * Removes the processes that have exited, and says so in `warnings`. If all of them have, it fails
 * and removes none.
 */
bool stored_pids_drop_exited(struct setup *setup, text_list *warnings, struct error *err);
/* Fails if the setup names processes and all of them have exited. */
bool stored_pids_check(const struct setup *setup, struct error *err);
