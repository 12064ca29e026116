/*
 * A path's line, as pc_dump, pcreport and the daemon's files all write it:
 *
 *	alloc_pages     297542 189.4ms(96ns/637ns/68.7us) 1.2gb(4.1kb/4.2kb/16.4kb)
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

struct path_amount {
	uint64_t count, total, min, max;
};

struct path_line {
	struct path_amount time, bytes;
	uint64_t discarded;  /* passes that libpc could not time */
	uint64_t unfinished; /* passes whose end a probe never saw */
};

struct quantity_text {
	char text[32];
};

/* "96ns", "9us", "68.7us", whatever the locale. */
struct quantity_text libpc_time_text(uint64_t nanoseconds);
/* The name is written as it is. */
void libpc_print_line(FILE *file, const char *name, const struct path_line *line);
