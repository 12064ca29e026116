/*
 * Keeps the kernel's own functions in the user's cache, for as long as the machine stays up.
 *
 * Only distances from `first`, the address of the first function in kallsyms, are stored. So the
 * cache never says where the kernel is, and is of no use to a reader who cannot see that address.
 */
#pragma once

#include "daemon/kernel/kallsyms.h"

/* Fills the entries and text of the empty core table, and the addresses from `text` on. */
bool kallsyms_cache_load(struct kallsyms *kallsyms, uint64_t first);
void kallsyms_cache_store(const struct kallsyms *kallsyms, uint64_t first);
