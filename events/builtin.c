#include "events/builtin.h"

#include "events/spec.h"
#include "lib/base/memory.h"

#define PER_CYCLE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, 6000, 0
#define HARDWARE(id)                                                                               \
	PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, LEAST_HARDWARE_COUNT, DEFAULT_HARDWARE_COUNT
#define CACHE_READ(cache, result)                                                                  \
	PERF_TYPE_HW_CACHE,                                                                        \
		PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 |                   \
			PERF_COUNT_HW_CACHE_RESULT_##result << 16,                                 \
		LEAST_HARDWARE_COUNT, DEFAULT_HARDWARE_COUNT
#define TIMER(id)                                                                                  \
	PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, SHORTEST_TIMER_PERIOD, DEFAULT_TIMER_PERIOD
#define SOFTWARE(id, count) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, 1, count

/* clang-format off */
const struct builtin_event builtin_events[] = {
	{ EVENT_CYCLES, { "cycles", "CPU_CYCLES", EVENT_DEFAULT },
	  "Cycles outside of halt state", PER_CYCLE(CPU_CYCLES) },
	{ EVENT_INSTRUCTIONS, { "instructions", "INST_RETIRED" },
	  "Retired instructions", PER_CYCLE(INSTRUCTIONS) },
	{ "REF_CYCLES", { 0 },
	  "Cycles at a constant reference rate", PER_CYCLE(REF_CPU_CYCLES) },
	{ "STALLED_CYCLES_FRONTEND", { 0 },
	  "Cycles waiting for instructions", PER_CYCLE(STALLED_CYCLES_FRONTEND) },
	{ "STALLED_CYCLES_BACKEND", { 0 },
	  "Cycles waiting for data or execution units", PER_CYCLE(STALLED_CYCLES_BACKEND) },
	{ "BUS_CYCLES", { 0 }, "Bus cycles", HARDWARE(BUS_CYCLES) },
	{ "BRANCH_INSTRUCTIONS", { "branches" },
	  "Retired branch instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "BRANCH_MISSES", { 0 }, "Mispredicted branches", HARDWARE(BRANCH_MISSES) },
	{ "CACHE_REFERENCES", { 0 },
	  "Cache accesses, at a level that depends on the CPU", HARDWARE(CACHE_REFERENCES) },
	{ "CACHE_MISSES", { 0 },
	  "Cache misses, at a level that depends on the CPU", HARDWARE(CACHE_MISSES) },
	{ "L1_DCACHE_LOADS", { 0 }, "Level 1 data cache reads", CACHE_READ(L1D, ACCESS) },
	{ "L1_DCACHE_LOAD_MISSES", { 0 }, "Level 1 data cache read misses", CACHE_READ(L1D, MISS) },
	{ "L1_ICACHE_LOAD_MISSES", { 0 }, "Level 1 instruction cache misses", CACHE_READ(L1I, MISS) },
	{ "LLC_LOADS", { 0 }, "Last-level cache reads", CACHE_READ(LL, ACCESS) },
	{ "LLC_LOAD_MISSES", { 0 }, "Last-level cache read misses", CACHE_READ(LL, MISS) },
	{ "DTLB_LOAD_MISSES", { 0 }, "Data TLB read misses", CACHE_READ(DTLB, MISS) },
	{ "ITLB_LOAD_MISSES", { 0 }, "Instruction TLB misses", CACHE_READ(ITLB, MISS) },

	{ EVENT_TIMER, { "timer" }, "Nanoseconds of CPU time, by timer interrupt", TIMER(CPU_CLOCK) },
	{ "TASK_CLOCK", { 0 }, "Nanoseconds of a task's running time", TIMER(TASK_CLOCK) },
	{ "PAGE_FAULTS", { "faults" }, "Page faults", SOFTWARE(PAGE_FAULTS, 101) },
	{ "MINOR_FAULTS", { 0 }, "Page faults that needed no I/O", SOFTWARE(PAGE_FAULTS_MIN, 101) },
	{ "MAJOR_FAULTS", { 0 }, "Page faults that needed I/O", SOFTWARE(PAGE_FAULTS_MAJ, 1) },
	{ "CONTEXT_SWITCHES", { "cs" }, "Context switches", SOFTWARE(CONTEXT_SWITCHES, 11) },
	{ "CPU_MIGRATIONS", { "migrations" },
	  "Moves of a task to another CPU", SOFTWARE(CPU_MIGRATIONS, 1) },
	{ "ALIGNMENT_FAULTS", { 0 },
	  "Unaligned accesses that the kernel mended", SOFTWARE(ALIGNMENT_FAULTS, 1) },
	{ "EMULATION_FAULTS", { 0 },
	  "Instructions that the kernel emulated", SOFTWARE(EMULATION_FAULTS, 1) },
};
/* clang-format on */

const size_t builtin_event_count = COUNT_OF(builtin_events);

const struct builtin_event *builtin_event_find(const char *name)
{
	for (size_t i = 0; i < builtin_event_count; i++) {
		const struct builtin_event *event = &builtin_events[i];

		if (event_names_match(name, event->name))
			return event;
		for (size_t j = 0; j < COUNT_OF(event->aliases) && event->aliases[j]; j++)
			if (event_names_match(name, event->aliases[j]))
				return event;
	}
	return NULL;
}
