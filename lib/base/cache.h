/*
 * The user's cache on disk, for what is slow to work out from a binary.
 *
 * An entry is found by a key of any bytes, which must cover everything that the entry was made
 * from. The running program's own file is added to each key, so no other build of pcprof ever sees
 * the entry and its layout may change freely. Nothing here fails: where there is no usable
 * cache, loading finds nothing and storing does nothing. Any thread may call these.
 */
#pragma once

#include <sys/stat.h>

#include "lib/base/buffer.h"

enum {
	/* The key of an entry chooses its group, and each group keeps within these limits. */
	CACHE_GROUPS = 16,
	CACHE_GROUP_BYTES = 16 << 20,
	CACHE_GROUP_ENTRIES = 128,
};

/* Begin a key with what the entry holds, as in "lines". Add the build ID of each file too. */
void cache_key_add_text(struct buffer *key, const char *text);
/*
 * Adds which file this is and when it last changed. A build ID is not enough, since stripping or
 * damaging a file leaves that as it was.
 */
void cache_key_add_file(struct buffer *key, const struct stat *status);
/* For what holds only while the machine stays up. False if the kernel does not tell. */
bool cache_key_add_boot(struct buffer *key);

/* Replaces `contents` with exactly what was stored, or returns false and leaves it empty. */
bool cache_load(const struct buffer *key, struct buffer *contents);
/* Replaces the key's entry. Those that were used longest ago make room. */
void cache_store(const struct buffer *key, const struct buffer *contents);
