/* A fast hash for in-memory tables. Its seed changes with each process, so never store it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint32_t hash_bytes(const void *bytes, size_t size);
