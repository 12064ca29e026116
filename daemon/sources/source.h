/*
 * A source is anything that feeds the collector: the perf events, or the counters of locks or
 * paths. Each is a folder that defines one struct source_type, and one line in
 * daemon/live/sources.c.
 *
 * A source may hand over records in time order (`read`), or tally on its own and add its figures to
 * the slice when that ends (`harvest`), or both. At the end of each slice, every source is asked to
 * `cut`, then to `read`, and then to `harvest`. So the collector knows every process and mapping
 * that the harvested figures refer to.
 *
 * Except for `publish` and `withdraw`, the operations never run at the same time as each other or
 * as the collector.
 */
#pragma once

#include "daemon/collector/attribution.h"
#include "daemon/sources/options.h"

/* The first member of a source's own struct. */
struct source {
	const struct source_type *type;
};

/* What a run offers to its sources. It outlives them. */
struct source_host {
	struct live_options *options;
	VECTOR(struct source *) sources; /* those that are open, in the order of the table */
	bool is_dumping;       /* the slice is being ended on request, so nothing may be put off */
	int64_t read_interval; /* how often `read` is called unasked; a source sets it */
	/* Asks for `read` to be called soon. Any thread may call it. */
	void (*wake)(struct source_host *host);
	/* Reads and harvests every source now. It is for a thread that `publish` started. */
	void (*refresh)(struct source_host *host);
};

enum read_extent {
	READ_WAITING, /* what the source has already taken from the kernel */
	READ_RECENT,  /* also what the kernel holds, except for the last few milliseconds */
	READ_ALL,     /* everything up to this moment */
};

/* Only `name`, `open` and `close` are required. */
struct source_type {
	const char *name;
	/* If this is set, a refusal to open or start is only a warning, which begins with it. */
	const char *if_refused;
	/* Its figures run up to the moment of the harvest, so records must be read that far. */
	bool needs_all_records;

	/* Without it, the source is part of every run. */
	bool (*is_wanted)(const struct setup *setup);
	struct source *(*open)(struct source_host *host, struct error *err);
	void (*close)(struct source *source);

	/* With SCOPE_COMMAND, the child has not yet called exec. */
	bool (*start)(struct source *source, struct collector *collector, struct error *err);
	/* Follows each start, once all sources run and the collector knows the processes. */
	void (*begin)(struct source *source, struct collector *collector);
	void (*stop)(struct source *source);
	/* Takes from `wanted` those of its settings that may change during a run. */
	bool (*reconfigure)(struct source *source, struct collector *collector,
			    const struct setup *wanted, struct error *err);

	/* Sets aside what the next harvest will add. */
	void (*cut)(struct source *source);
	void (*read)(struct source *source, struct collector *collector, enum read_extent extent);
	/* Adds what has happened since the last harvest. It is also called once after each stop. */
	void (*harvest)(struct source *source, struct collector *collector);
	/* Lets go of whatever it holds of the collector, which is about to close. */
	void (*finish)(struct source *source, struct collector *collector);

	/* These make and remove the files that the source keeps in the session directory. */
	void (*publish)(struct source *source, struct collector *collector);
	void (*withdraw)(struct source *source);
};

/* NULL if the run has no source of that name. */
static inline struct source *source_find(const struct source_host *host, const char *name)
{
	VECTOR_EACH(source, &host->sources)
		if (!strcmp((*source)->type->name, name))
			return *source;
	return NULL;
}
