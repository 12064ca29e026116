/* Numbers as people type them. A failure quotes the text and gives an example. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/vector.h"

typedef VECTOR(uint32_t) number_list;

bool number_list_has(const number_list *list, uint32_t number);

/* Decimal, or hexadecimal after 0x. */
bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *value,
		  struct error *err);
/* Bytes: 4096, 64k, 1.5M, 2GB, 1GiB. Every unit is a power of 1024. */
bool parse_size(const char *text, uint64_t *bytes, struct error *err);
/* 250ms, 90s, 1.5m, 2h, 1d, 1h30m; a bare number is seconds. */
bool parse_duration(const char *text, int64_t *nanoseconds, struct error *err);
/* Appends the numbers of a list such as "0,2-3". */
bool parse_number_list(const char *text, number_list *list, struct error *err);
