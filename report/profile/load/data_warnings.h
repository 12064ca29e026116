/* What a reader must know before trusting a profile: losses, bad endings, cut stacks, no names. */
#pragma once

#include "report/profile/load/selection.h"

/* Adds them to the warnings and notes of the selection's profile. */
void data_warnings_gather(const struct selection *selection);
