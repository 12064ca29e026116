/* Which threads a run has to account for. */
#pragma once

#include "daemon/sources/source.h"

enum {
	MOST_ACCOUNTED_THREADS = 20000
};

struct thread_id {
	uint32_t key, pid;
};

/* Fills a table of struct thread_id. Without a collector, the targets' family is looked up. */
void census_take(const struct live_options *options, struct collector *collector,
		 struct table *threads);
/* Fails if there are too many. */
bool census_check(const struct live_options *options, struct error *err);
