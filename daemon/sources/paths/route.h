/* A route says where a path's probes go, and where they find the number of bytes. */
#pragma once

#include "daemon/sources/paths/spec.h"
#include "daemon/sources/paths/tables.h"
#include "lib/base/vector.h"
#include "lib/image/code/function_probes.h"

struct route_site {
	uint64_t offset, semaphore_offset; /* in the file, if there is one */
	struct operand bytes;
};

struct route_end {
	struct path_point point;
	int fd; /* of its file, or -1 */
	VECTOR(struct route_site) sites;
};

struct route {
	struct route_end begin, end;
	function_probe_list probes; /* of a user function; the first is its entry */
	/* For a kernel function that BTF describes. */
	bool may_use_fentry;
	struct operand fentry_begin_bytes, fentry_end_bytes;
};

/* What finding routes needs, and keeps between them. All zeroes to begin with. */
struct route_finder {
	struct sandbox *sandbox;
	struct btf *btf;
};

/* The specification must outlive the route. Free it even after a failure. */
bool route_find(struct route_finder *finder, const struct path_spec *spec, struct route *route,
		struct error *err);
void route_free(struct route *route);
void route_finder_free(struct route_finder *finder);
