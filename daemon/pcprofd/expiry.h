/*
 * Stored pids expire with their processes, and a setup that loses the last one covers the system.
 *
 * Stacks, locks and paths that were asked for a few processes would then read everyone's stacks and
 * trap in everyone's code. So they are left off, and the dead pids stay in the file to keep them
 * off at every start, until somebody gives --pid anew.
 */
#pragma once

#include "lib/config/setup.h"

/* Leaves what is in force now, and says what went in `warnings`. True if that should be stored. */
bool expiry_apply(struct setup *setup, text_list *warnings);
