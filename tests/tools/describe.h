/* A tally as text that does not depend on how it was numbered, sliced or stored. */
#pragma once

#include "lib/store/tally.h"

/* One sorted line for each count, loss, lock and path. The caller frees the result. */
char *describe_entries(const struct tally *tally);
