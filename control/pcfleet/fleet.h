/* What pcfleet's push and pull are asked to do. */
#pragma once

#include "lib/fleet/server.h"
#include "lib/store/reader.h"

struct fleet_request {
	text_list sessions; /* the files to push */
	text_list hosts;    /* a pull takes the hosts that match one of these patterns */
	text_list labels;   /* KEY=VALUE: added by push, required by pull */
	struct session_time since, until;
	int64_t step;       /* 0 for the default */
	int64_t every;      /* nanoseconds between pushes; 0 to push once */
	bool command_lines; /* whether a push sends command lines too */
	const char *output; /* the session file that a pull writes */
};

/* With `every` it never returns, and failures are warnings. */
bool fleet_push(struct server *server, const struct fleet_request *request, struct error *err);
bool fleet_pull(struct server *server, const struct fleet_request *request, struct error *err);
