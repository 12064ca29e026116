/*
 * The hot path.
 *
 * A restartable sequence commits with a single store, so each sum has a sequence of its own. If
 * one is abandoned, or there is no rseq, the amount goes atomically to the cell's second set of
 * sums. So nothing is ever retried or lost, and the two kinds of update never meet in one word.
 */
#include <sched.h>

#include "lib/pc/machine.h"
#include "lib/pc/private.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* In pc_place, beside the CPU: a measurement may have begun before the clock was chosen. */
#define PLACE_IN_CYCLES (UINT64_C(1) << 32)

ALWAYS_INLINE volatile struct rseq_area *own_area(void)
{
	return libpc_setup.has_rseq ? (void *)(thread_pointer() + libpc_setup.rseq_offset) : NULL;
}

ALWAYS_INLINE uint64_t read_place(const volatile struct rseq_area *area, uint64_t scale)
{
	int cpu = area ? area->cpu : -1;

	if (UNLIKELY(cpu < 0))
		cpu = sched_getcpu();
	return (uint32_t)(cpu < 0 ? 0 : cpu) | (scale ? PLACE_IN_CYCLES : 0);
}

ALWAYS_INLINE uint64_t read_clock(uint64_t scale)
{
	return UNLIKELY(!scale) ? read_nanoseconds(CLOCK_MONOTONIC) : read_cycles();
}

void pc_start(struct pc *measurement)
{
	const uint64_t scale = libpc_setup.cycle_scale;

	measurement->pc_place = read_place(own_area(), scale);
	measurement->pc_time = read_clock(scale);
}

static void raise_word(uint64_t *word, uint64_t value)
{
	uint64_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);

	while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true,
							    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		continue;
}

__attribute__((noinline, cold)) static void set_extreme(struct region_cell *cell,
							enum region_extreme which, uint64_t value)
{
	raise_word(&cell->gate[which], value);
	for (uint32_t lane = 0; lane < REGION_LANES; lane++)
		raise_word(&cell->lanes[lane][which], value);
}

ALWAYS_INLINE void note_extreme(struct region_cell *cell, enum region_extreme which, uint64_t value)
{
	if (UNLIKELY(value > __atomic_load_n(&cell->gate[which], __ATOMIC_RELAXED)))
		set_extreme(cell, which, value);
}

#define ADD(member, amount)                                                                        \
	if (UNLIKELY(!area || !add_on_cpu(area, cpu, &cell->local.member, amount)))                \
	__atomic_fetch_add(&cell->shared.member, amount, __ATOMIC_RELAXED)

ALWAYS_INLINE void finish(const struct pc *measurement, struct pc_counter *counter, bool has_bytes,
			  uint64_t bytes)
{
	const uint64_t scale = libpc_setup.cycle_scale;
	const uint64_t elapsed = read_clock(scale) - measurement->pc_time;
	volatile struct rseq_area *area = own_area();
	const bool valid =
		read_place(area, scale) == measurement->pc_place && (int64_t)elapsed >= 0;

	if (UNLIKELY(!__atomic_load_n(&counter->pc_cells, __ATOMIC_ACQUIRE)))
		pc_register(counter);
	/* On a CPU beyond those expected, every sequence fails, as it must. */
	const uint32_t began_on = (uint32_t)measurement->pc_place;
	const uint32_t cpu = began_on < libpc_setup.cpus ? began_on : libpc_setup.cpus - 1;
	struct region_cell *cell = (void *)((char *)counter->pc_cells + cpu * counter->pc_stride);
	const uint64_t time =
		scale ? (uint64_t)((unsigned __int128)elapsed * scale >> 32) : elapsed;

	if (UNLIKELY(!valid)) {
		__atomic_fetch_add(&cell->shared.discarded, 1, __ATOMIC_RELAXED);
		return;
	}
	note_extreme(cell, EXTREME_MIN_NS, ~time);
	note_extreme(cell, EXTREME_MAX_NS, time);
	if (has_bytes) {
		note_extreme(cell, EXTREME_MIN_BYTES, ~bytes);
		note_extreme(cell, EXTREME_MAX_BYTES, bytes);
		ADD(bytes, bytes);
		ADD(byte_count, 1);
	}
	ADD(total_ns, time);
	ADD(histogram[region_bucket(time)], 1);
	/* The kernel would follow the pointer even after this code had been unloaded. */
	if (area)
		area->sequence = 0;
}

void pc_stop(const struct pc *measurement, struct pc_counter *counter)
{
	finish(measurement, counter, false, 0);
}

void pc_bytes(const struct pc *measurement, uint64_t bytes, struct pc_counter *counter)
{
	finish(measurement, counter, true, bytes);
}
