/* A --path specification. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

enum point_kind {
	POINT_KERNEL_FUNCTION,
	POINT_USER_FUNCTION,
	POINT_TRACEPOINT,
	POINT_USDT,
};

struct path_point {
	enum point_kind kind;
	const char *file;  /* of a user function or a USDT probe */
	const char *group; /* a tracepoint's system, or a USDT probe's provider */
	const char *name;
};

enum {
	BYTES_NONE = 0, /* 1 to MOST_ARGUMENTS name an argument */
	MOST_ARGUMENTS = 6,
	BYTES_RETURNED,
};

/* For a function, `begin` and `end` are the same. */
struct path_spec {
	char *storage;
	const char *name;
	struct path_point begin, end;
	uint32_t bytes;
};

/* Free it even after a failure. */
bool path_spec_parse(struct path_spec *spec, const char *text, struct error *err);
void path_spec_free(struct path_spec *spec);
