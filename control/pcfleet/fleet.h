/* What pcfleet's push and pull are asked to do. */
#pragma once

#include "lib/fleet/server.h"
#include "lib/store/reader.h"

struct fleet_request {
	text_list sessions; /* push: files */
	text_list hosts;    /* pull: patterns, of which one must match */
	text_list labels;   /* KEY=VALUE: added by push, required by pull */
	struct session_time since, until;
	int64_t step;       /* 0 for the default */
	int64_t every;      /* push: 0 for once */
	bool command_lines; /* push: send them too */
	const char *output; /* pull */
};

/* With `every` it never returns, and failures are warnings. */
bool fleet_push(struct server *server, const struct fleet_request *request, struct error *err);
bool fleet_pull(struct server *server, const struct fleet_request *request, struct error *err);
