/* Giving up everything that parsing a file does not need. */
#pragma once

#include "lib/base/error.h"

/* Keeps only the descriptor `kept`, which is the lowest above stderr. */
bool sandbox_enter(int kept, struct error *err);
