/* Migrating a session of format 1. */
#pragma once

#include "lib/store/rows/rows.h"

/*
 * Does nothing to a session of the present format. Call it inside a transaction, so that a kill at
 * any moment leaves the whole session in one format or the other.
 */
void upgrade_format(struct database *db, struct codec *codec);
