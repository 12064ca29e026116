/* Inside the collector, for the files that implement collector.h and attribution.h. */
#pragma once

#include "daemon/collector/collector.h"
#include "daemon/collector/observer.h"
#include "daemon/collector/slice.h"
#include "daemon/collector/stack_holes.h"
#include "daemon/kernel/kernel.h"
#include "daemon/process/finder.h"
#include "daemon/runtimes/registry/runtimes.h"

#define UNKNOWN_IMAGE "[unknown]"

struct recorded_build_id {
	const char *key; /* a path, in the collector's pool */
	uint8_t bytes[LONGEST_BUILD_ID];
	uint8_t size;
};

/* A sample inside exec, which waits to be charged to the program that is being loaded. */
struct deferred_sample {
	struct tally_count_key key;
	struct tally_task ids;
	uint64_t period;
	int64_t time; /* by the records' clock */
};

enum {
	RECENT_FRAMES = 256
};

/* A frame of an earlier stack, and its number in that slice. */
struct recent_frame {
	uint64_t slice, offset;
	const struct binary *binary;
	uint32_t caller, frame;
};

struct collector {
	struct run run;
	bool run_changed;
	enum unwind_machine machine;
	uint32_t stack_events, timer_events;
	const text_list *kept_images;
	struct warnings warnings;

	struct binaries binaries;
	struct processes processes;
	struct finder finder;
	struct kernel kernel;
	struct binary *unknown, *guest, *unsampled;
	struct pool paths;
	struct table build_ids;
	struct runtimes *runtimes;
	/* Of the stack that is being entered, if a runtime adds to it. */
	VECTOR(struct native_frame) native_frames;
	source_calls source_calls;
	struct stack_timing stack_timing;
	struct stack_holes stack_holes;
	struct binary *source_gap; /* NULL until it is needed */
	uint64_t last_source_user; /* one more than the id that the run last noted, or 0 */

	uint32_t spare_files; /* how many could be opened after files were last closed early */

	struct slice slice;
	VECTOR(struct deferred_sample) deferred;
	bool slice_flushed;   /* it has its times, but the store was not ready for it */
	bool slice_untimed;   /* it has waited for so long that it keeps no more times */
	int64_t time;         /* of the newest record */
	int64_t clock_offset; /* from a record's time to Unix time */
	bool knows_clock;
	bool zero_is_idle; /* in a PID namespace, every task outside it has the pid 0 as well */
	_Atomic uint64_t samples, lost;

	struct recent_frame recent_frames[RECENT_FRAMES]; /* by distance from the root */

	struct observer *observer; /* or NULL */
	struct committer *committer;
	struct namer *namer;
};

/* handlers.c: counts the deferred samples of one process, or with NULL of all. */
void count_deferred(struct collector *collector, const struct process *only);

/* place.c: from addresses to images. `process` may be NULL. */
struct place place_of_user(struct collector *collector, struct process *process, uint64_t address);
/* As place_of_user, but the address is known to be code, so missing maps are looked for. */
struct place place_of_sample(struct collector *collector, struct process *process,
			     uint64_t address);
struct place place_of_kernel(struct collector *collector, uint64_t address);
/* Gives earlier samples in generated code the names that have been listed since. */
void name_generated_code(struct collector *collector, struct process *process);

/* generated_code.c: `source` is the mapping's that holds the address. */
struct place place_in_generated_code(struct collector *collector, struct process *process,
				     const struct map_source *source, uint64_t address);

/* times.c: keeps a live collector's clock offset right. */
void follow_wall_clock(struct collector *collector);

/* stack.c: the sample's caller, as struct tally_frame has it. */
uint32_t stack_of(struct collector *collector, struct process *process,
		  const struct record *record);

/* source_users.c: for each sample that has a source frame. */
void source_users_note(struct collector *collector, struct process *process,
		       const struct record *record);
