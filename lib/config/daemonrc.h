/*
 * The stored setup, HOME/daemonrc: KEY=value lines that are parsed and never executed.
 *
 * A word that starts with # starts a comment. A value may be put in quotes; within double
 * quotes, \xNN is a byte.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "lib/base/vector.h"

#define DAEMONRC_SESSION_DIR "SESSION_DIR"

struct daemonrc_entry {
	char *key, *value;
	uint32_t line; /* 0 if it did not come from a file */
};

/* All zeroes is an empty setup. Keys may repeat. */
struct daemonrc {
	VECTOR(struct daemonrc_entry) entries;
};

/* Both append to `rc`. A missing file is an empty one. */
bool daemonrc_parse(const void *bytes, size_t size, struct daemonrc *rc, struct error *err);
bool daemonrc_load(struct daemonrc *rc, struct error *err);

void daemonrc_format(const struct daemonrc *rc, struct buffer *out);
/* Replaces the file in one step, with one that everyone may read. The home must exist. */
bool daemonrc_save(const struct daemonrc *rc, struct error *err);

void daemonrc_add(struct daemonrc *rc, const char *key, const char *value);
/* The key's last value, or NULL. */
const char *daemonrc_get(const struct daemonrc *rc, const char *key);
void daemonrc_free(struct daemonrc *rc);

/* The caller frees both. */
char *daemonrc_path(void);
/* The setup's session directory; the home if none is stored or the file cannot be read. */
char *daemonrc_session_directory(void);
