/* The table of runtimes, and each operation of daemon/runtimes/runtime.h applied to all of them. */
#pragma once

#include "daemon/runtimes/runtime.h"

struct runtimes;

struct runtimes *runtimes_new(struct runtime_host host);
/* Every program must have ended. Accepts NULL. */
void runtimes_free(struct runtimes *runtimes);

void runtimes_offer_captures(struct runtimes *runtimes, struct capture_channel *channel);

bool runtimes_note_map(struct runtimes *runtimes, struct process *process,
		       struct map_source *source);
/* The first runtime in the table that knows the address gives the answer. */
bool runtimes_find_place(struct runtimes *runtimes, struct process *process, uint64_t address,
			 int64_t time, struct place *place);
void runtimes_add_late_names(const struct process *process, int64_t time, place_list *places);
/* The runtime that adds source frames to the process's stacks, and its state; or NULL. */
const struct runtime_type *runtimes_find_language(struct runtimes *runtimes,
						  struct process *process, void **state);
void runtimes_note_capture(struct runtimes *runtimes, struct process *process,
			   const struct record *record);
void runtimes_find_source_leaf(const struct process *process, const struct record *record,
			       struct place *place);
void runtimes_end_program(struct process *process);
