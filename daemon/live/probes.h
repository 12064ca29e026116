/* The probes that a live collection has open. */
#pragma once

#include "daemon/collector/probe.h"
#include "daemon/sources/libpc/files.h"

struct probes {
	VECTOR(struct probe *) open;
	struct probe *locks; /* one of them, or NULL */
	text_list warnings;  /* met while opening, before there is a collector to tell */
	struct board *board;
	struct path_files *files; /* or NULL */
};

/* Close them even after a failure. */
bool probes_open(struct probes *probes, const struct live_options *options, struct error *err);
void probes_close(struct probes *probes);

/* Keeps DIR/perf/ if the options ask for it. `refresh` must harvest, and may until the ending. */
void probes_serve_files(struct probes *probes, const struct live_options *options,
			struct collector *collector, struct path_refresh refresh);
void probes_end_files(struct probes *probes);

bool probes_start(struct probes *probes, struct collector *collector, struct error *err);
void probes_stop(struct probes *probes);
void probes_cut(struct probes *probes);
void probes_harvest(struct probes *probes, struct collector *collector);
/* Called just after a harvest, so that counts at the old rates are already scaled. */
bool probes_set_lock_sampling(struct probes *probes, struct collector *collector,
			      struct lock_sampling sampling, struct error *err);
