/* FNV-1a. Ids in sessions and on a fleet's server are made with it, so it can never change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define STABLE_DIGEST_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t stable_digest(uint64_t so_far, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		so_far = (so_far ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
	return so_far;
}
