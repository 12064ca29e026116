/*
 * The hot path.
 *
 * The usual measurement has a cycle counter and rseq, and sets no new extreme. Its way through is
 * short and calls nothing, because the fences make every instruction count. All others go the
 * general way, which adds atomically to the cell's second set of sums.
 *
 * A restartable sequence commits with a single store, so each sum has a sequence of its own. If one
 * is abandoned, its amount goes to the second set too. So nothing is ever retried or lost, and the
 * two kinds of update never meet in one word.
 */
#include <sched.h>

#include "lib/pc/machine.h"
#include "lib/pc/private.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/*
 * A flag in pc_place, beside the CPU number, says which clock a measurement began with. It may have
 * begun before the clock was chosen.
 */
#define PLACE_IN_NANOSECONDS (UINT64_C(1) << 32)

ALWAYS_INLINE volatile struct rseq_area *own_area(void)
{
	return (void *)(thread_pointer() + libpc_setup.rseq_offset);
}

static uint64_t read_place(void)
{
	int cpu = libpc_setup.has_rseq ? own_area()->cpu : -1;

	if (cpu < 0)
		cpu = sched_getcpu();
	return (uint32_t)(cpu < 0 ? 0 : cpu) | (libpc_setup.cycle_scale ? 0 : PLACE_IN_NANOSECONDS);
}

static uint64_t read_clock(void)
{
	return libpc_setup.cycle_scale ? read_cycles() : read_nanoseconds(CLOCK_MONOTONIC);
}

ALWAYS_INLINE struct region_cell *cell_of(const struct pc_counter *counter, uint32_t cpu)
{
	return (void *)((char *)counter->pc_cells + cpu * counter->pc_stride);
}

__attribute__((noinline)) static void start_generally(struct pc *measurement)
{
	measurement->pc_place = read_place();
	measurement->pc_time = read_clock();
}

void pc_start(struct pc *measurement)
{
	const int32_t cpu = UNLIKELY(!libpc_setup.usual_cycles) ? -1 : own_area()->cpu;

	if (UNLIKELY(cpu < 0)) {
		start_generally(measurement);
		return;
	}
	measurement->pc_place = (uint32_t)cpu;
	measurement->pc_time = read_cycles();
}

static void raise_word(uint64_t *word, uint64_t value)
{
	uint64_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);

	while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true,
							    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		continue;
}

ALWAYS_INLINE bool is_extreme(const struct region_cell *cell, enum region_extreme which,
			      uint64_t value)
{
	return value > __atomic_load_n(&cell->gate[which], __ATOMIC_RELAXED);
}

static void note_extreme(struct region_cell *cell, enum region_extreme which, uint64_t value)
{
	if (!is_extreme(cell, which, value))
		return;
	raise_word(&cell->gate[which], value);
	for (uint32_t lane = 0; lane < REGION_LANES; lane++)
		raise_word(&cell->lanes[lane][which], value);
}

#define ADD_SHARED(member, amount)                                                                 \
	__atomic_fetch_add(&cell->shared.member, amount, __ATOMIC_RELAXED)

__attribute__((noinline)) static void record_generally(const struct pc *measurement,
						       struct pc_counter *counter, uint64_t elapsed,
						       bool has_bytes, uint64_t bytes)
{
	const bool valid = read_place() == measurement->pc_place && (int64_t)elapsed >= 0;
	const uint64_t scale = libpc_setup.cycle_scale;
	const uint64_t time =
		scale ? (uint64_t)((unsigned __int128)elapsed * scale >> 32) : elapsed;
	const uint32_t cpu = (uint32_t)measurement->pc_place;

	if (!__atomic_load_n(&counter->pc_cells, __ATOMIC_ACQUIRE))
		pc_register(counter);
	struct region_cell *cell =
		cell_of(counter, cpu < libpc_setup.cpus ? cpu : libpc_setup.cpus - 1);

	if (!valid) {
		ADD_SHARED(discarded, 1);
		return;
	}
	note_extreme(cell, EXTREME_MIN_NS, ~time);
	note_extreme(cell, EXTREME_MAX_NS, time);
	/*
	 * A negative size is an error, such as read's -1. It is never stored as an extreme, so it
	 * always fails the fast path's test and is handled here.
	 */
	if (has_bytes && (int64_t)bytes >= 0) {
		note_extreme(cell, EXTREME_MIN_BYTES, ~bytes);
		note_extreme(cell, EXTREME_MAX_BYTES, bytes);
		ADD_SHARED(bytes, bytes);
		ADD_SHARED(byte_count, 1);
	}
	ADD_SHARED(total_ns, time);
	ADD_SHARED(histogram[region_bucket(time)], 1);
}

__attribute__((noinline)) static void finish_generally(const struct pc *measurement,
						       struct pc_counter *counter, bool has_bytes,
						       uint64_t bytes)
{
	record_generally(measurement, counter, read_clock() - measurement->pc_time, has_bytes,
			 bytes);
}

#define ADD(member, amount)                                                                        \
	if (UNLIKELY(!add_on_cpu(area, cpu, &cell->local.member, amount)))                         \
	ADD_SHARED(member, amount)

/* The fast path. Returns false, having done nothing, if the general way is needed. */
ALWAYS_INLINE bool record_usually(const struct pc *measurement, const struct pc_counter *counter,
				  uint64_t elapsed, bool has_bytes, uint64_t bytes)
{
	volatile struct rseq_area *area = own_area();
	const uint32_t cpu = (uint32_t)area->cpu;
	const uint64_t time = elapsed * libpc_setup.cycle_scale >> 32;

	if (UNLIKELY(cpu != measurement->pc_place || cpu >= libpc_setup.cpus ||
		     elapsed > libpc_setup.usual_cycles ||
		     !__atomic_load_n(&counter->pc_cells, __ATOMIC_ACQUIRE)))
		return false;
	struct region_cell *cell = cell_of(counter, cpu);

	if (UNLIKELY(is_extreme(cell, EXTREME_MIN_NS, ~time) ||
		     is_extreme(cell, EXTREME_MAX_NS, time)))
		return false;
	if (has_bytes) {
		if (UNLIKELY(is_extreme(cell, EXTREME_MIN_BYTES, ~bytes) ||
			     is_extreme(cell, EXTREME_MAX_BYTES, bytes)))
			return false;
		ADD(bytes, bytes);
		ADD(byte_count, 1);
	}
	ADD(total_ns, time);
	ADD(histogram[region_bucket(time)], 1);
	/* The kernel would follow the pointer even after this code had been unloaded. */
	area->sequence = 0;
	return true;
}

ALWAYS_INLINE void finish(const struct pc *measurement, struct pc_counter *counter, bool has_bytes,
			  uint64_t bytes)
{
	if (UNLIKELY(!libpc_setup.usual_cycles)) {
		finish_generally(measurement, counter, has_bytes, bytes);
		return;
	}
	const uint64_t elapsed = read_cycles() - measurement->pc_time;

	if (UNLIKELY(!record_usually(measurement, counter, elapsed, has_bytes, bytes)))
		record_generally(measurement, counter, elapsed, has_bytes, bytes);
}

void pc_stop(const struct pc *measurement, struct pc_counter *counter)
{
	finish(measurement, counter, false, 0);
}

void pc_bytes(const struct pc *measurement, uint64_t bytes, struct pc_counter *counter)
{
	finish(measurement, counter, true, bytes);
}
