/*
 * What the watcher has seen of one Python program, as the collector keeps it: the code objects, and
 * for each frame that was seen, who had called it.
 */
#pragma once

#include "daemon/runtimes/python/function.h"
#include "daemon/runtimes/python/interpreter.h"

#define NO_CODE UINT32_MAX
#define NO_CALL UINT32_MAX
/* In place of a frame's address. A generator's frame is on the heap, so its address says little. */
#define ANY_GENERATOR UINT64_MAX
/* Added to a frame's address: the code ran in the frame just above or below that one. */
#define NEXT_TO_FRAME 1
/* Likewise: the sighting is of the frame that ends where that one begins. */
#define BENEATH_FRAME 2
/* Likewise: the sighting is of what ran in that frame, and had called the code. */
#define CALLER_IN_FRAME 3

struct python_code {
	uint64_t address, frame_size, last_frame;
	struct python_range bytecode;
	int64_t first_seen, last_seen;
	int64_t file_first_seen; /* when any code of its file was */
	uint32_t former; /* the code that it replaced or shares its bytecode with, or NO_CODE */
	bool is_generator;
	bool was_inlined; /* as a generator: a loop of another function resumed it, and not C */
	struct python_function function;
};

/* A frame in the middle of a call. Its `caller` is in the same activation, or is NO_CALL. */
struct python_call {
	uint32_t code, line, caller;
};

struct sighting {
	struct sighting_key {
		uint64_t frame;
		uint64_t code; /* or NO_CODE, for whichever the frame ran */
	} key;
	int64_t time;
	uint64_t anchor; /* see log.h */
	struct python_call call;
	uint32_t offset;  /* of the instruction that was running */
	uint32_t repeats; /* how many sightings of its key in a row, before it, had its code */
	uint64_t next;    /* the number of the next sighting of its key, or 0 */
};

struct code_start {
	uint64_t start;
	uint32_t code;
};

struct python_history {
	struct binaries *binaries;
	VECTOR(struct python_code) codes;
	VECTOR(struct code_start) starts;  /* ascending, of code that does not overlap */
	uint64_t last_anchor;              /* of the latest look's outermost activation */
	VECTOR(struct sighting) last_look; /* outermost first */
	size_t function_bytes;
	bool lists_activations; /* for python_history_next_in */
	struct table files;     /* when each was first seen */
	struct table calls;
	struct table keys;
	/* Sightings are numbered from 1. These are later than the sample in hand. */
	VECTOR(struct sighting) future;
	size_t future_start;
	uint64_t dropped; /* from the front of `future` */
};

void python_history_init(struct python_history *history, struct binaries *binaries);
void python_history_free(struct python_history *history);
/* False if the log is damaged, after which the watch must start afresh. */
bool python_history_read(struct python_history *history, struct cursor log);
/* Whether it has grown so large that the watch should start afresh. */
bool python_history_is_full(const struct python_history *history);
/* Call this with each sample's time, before asking about it. */
void python_history_advance(struct python_history *history, int64_t time);

/* The line at an instruction pointer, which has already moved past what is running. */
uint32_t python_code_line(const struct python_code *code, uint64_t instruction);
/* Whether it has not been seen for so long that its address may have been used again. */
bool python_code_may_be_freed(const struct python_code *code, int64_t time);

/* The code whose bytecode held the address, or ended at it, at that time; or NO_CODE. */
uint32_t python_history_code_at(const struct python_history *history, uint64_t address,
				int64_t time);
/* The same, or else the code whose object is there. Its bytecode follows `header` bytes. */
uint32_t python_history_code_in(const struct python_history *history, uint64_t address,
				uint32_t header, int64_t time);
/*
 * The sighting nearest in time, within `reach` of it, that may be of the activation; or NULL.
 */
const struct sighting *python_history_find(const struct python_history *history,
					   struct sighting_key key, struct python_range activation,
					   int64_t time, int64_t reach);
/* The same among those that are later than the sample in hand, however much. */
const struct sighting *python_history_next(const struct python_history *history,
					   struct sighting_key key, struct python_range activation);
/* The first such of whatever the activation was running. */
const struct sighting *python_history_next_in(const struct python_history *history,
					      struct python_range activation);

static inline const struct python_call *python_history_call(const struct python_history *history,
							    uint32_t call)
{
	return table_at(&history->calls, call);
}
