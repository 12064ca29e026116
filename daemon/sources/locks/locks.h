/* The source of lock figures: waits for kernel locks and futexes, and spin-lock acquisitions. */
#pragma once

#include "daemon/sources/source.h"

extern const struct source_type locks_source;
