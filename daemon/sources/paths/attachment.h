/* The loaded and attached programs of one path. */
#pragma once

#include "daemon/sources/paths/route.h"
#include "daemon/sources/paths/totals.h"
#include "lib/store/path_figures.h"

struct attachment {
	/* The caller sets these. */
	const struct path_tables *tables;
	uint32_t path;    /* the number that its totals carry */
	bool own_process; /* measures the collector instead of the targets */

	enum path_source source;
	VECTOR(struct programs) copies;
};

/* Close it even after a failure. */
bool attachment_open(struct attachment *attachment, const struct route *route, struct error *err);
void attachment_close(struct attachment *attachment);
