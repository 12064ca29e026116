/*
 * What the collector does for a source that tallies on its own: it turns the source's pids and
 * addresses into the tasks, frames and names of the slice that is being filled.
 */
#pragma once

#include "daemon/collector/collector.h"

#define AT_PRESENT INT64_MAX
#define AT_ANY_TIME INT64_MIN

struct process;

/* The slice that is being filled. The numbers below refer to it, and end with it. */
struct tally *collector_slice(struct collector *collector);

/* Processes are known until the second flush after they exit. */
bool collector_is_target(struct collector *collector, uint32_t pid);
/*
 * Makes the collector remember a process's old program after an exec, for as long as it remembers a
 * process that has exited.
 */
void collector_keep_programs(struct collector *collector);
/*
 * What the pid ran at a recent monotonic time, or at one of the two times above. NULL, which the
 * functions below accept, if that is not known.
 */
struct process *collector_program(struct collector *collector, uint32_t pid, int64_t time);
/*
 * Completes `ids` with what is known of the program and the thread. Set `tgid`, `tid` and `cpu`,
 * each of which may be TALLY_NONE, and for a wait the state and the waker. `thread` is used where
 * there is no tid, or its name is not known.
 */
uint32_t collector_describe_task(struct collector *collector, struct process *program,
				 struct tally_task ids);
/* The same for a source that knows a thread only by its name, which may be empty or NULL. */
static inline uint32_t collector_named_task(struct collector *collector, struct process *program,
					    uint32_t pid, const char *thread, uint32_t cpu)
{
	return collector_describe_task(
		collector, program,
		(struct tally_task){
			.tgid = pid, .tid = TALLY_NONE, .cpu = cpu, .thread = thread });
}
/* For a time by the records' clock, which is the monotonic one in a live run; 0 if unknown. */
int64_t collector_unix_time(const struct collector *collector, int64_t time);

/* The frame for an address; pass a return address less one. */
struct tally_frame collector_frame(struct collector *collector, struct process *program,
				   enum cpu_mode mode, uint64_t address, uint32_t caller);
/* Unwinds a source's own copy of registers and stack, as unwind_user_stack does. */
uint32_t collector_unwind(struct collector *collector, struct process *process,
			  const struct record_sample *sample, uint64_t *frames, uint32_t most,
			  bool *whole);

/* Each returns NULL for no name, else text that lasts as long as the slice. */
const char *collector_kernel_function(struct collector *collector, uint64_t address);
/* The global at an address: "name", or "name+0x10" inside it. */
const char *collector_kernel_variable(struct collector *collector, uint64_t address);
const char *collector_user_variable(struct collector *collector, const struct process *program,
				    uint64_t address);
/*
 * The two look-ups above are slow. A caller may cache their answers for as long as the matching
 * number below stays the same.
 */
uint64_t collector_kernel_layout(struct collector *collector);
uint64_t collector_user_layout(const struct collector *collector, const struct process *program,
			       uint64_t address);
