/* Choosing the clock, finding rseq, and measuring what a measurement costs. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/pc/cell.h"
#include "lib/pc/machine.h"
#include "lib/pc/private.h"

struct libpc_setup libpc_setup;
struct region_cell libpc_scratch;

/* glibc has registered rseq for each thread, and exported its place, since version 2.35. */
extern const ptrdiff_t __rseq_offset __attribute__((weak));
extern const unsigned int __rseq_size __attribute__((weak));

bool libpc_read_text(const char *path, char *text, size_t size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;
	const ssize_t length = read(fd, text, size - 1);

	close(fd);
	text[MAX(length, 0)] = '\0';
	return length > 0;
}

#ifdef __x86_64__

#include <cpuid.h>

/* The time-stamp counter is used only if its rate is constant and the kernel still trusts it. */
static bool cycles_are_reliable(void)
{
	enum {
		POWER_LEAF = 0x80000007,
		INVARIANT_COUNTER = 1 << 8
	};
	unsigned int a, b, c, features;
	char sources[256];

	return __get_cpuid(POWER_LEAF, &a, &b, &c, &features) && features & INVARIANT_COUNTER &&
	       (!libpc_read_text(
			"/sys/devices/system/clocksource/clocksource0/available_clocksource",
			sources, sizeof sources) ||
		!strncmp(sources, "tsc ", 4) || strstr(sources, " tsc "));
}

/* One moment on both clocks, to within `doubt` cycles. */
struct moment {
	uint64_t cycles, nanoseconds, doubt;
};

static struct moment read_moment(void)
{
	struct moment best = { .doubt = UINT64_MAX };

	for (uint32_t i = 0; i < 8; i++) {
		const uint64_t before = read_cycles();
		const uint64_t nanoseconds = read_nanoseconds(CLOCK_MONOTONIC_RAW);
		const uint64_t doubt = read_cycles() - before;

		if (doubt < best.doubt)
			best = (struct moment){ before + doubt / 2, nanoseconds, doubt };
	}
	return best;
}

/* Few processors state the rate, so it is timed, until it is known to one part in a thousand. */
static uint64_t find_cycle_scale(void)
{
	enum {
		PRECISION = 1000,
		MOST_ROUNDS = 1000
	};
	if (!cycles_are_reliable())
		return 0;
	const struct moment first = read_moment();

	for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
		const struct moment last = read_moment();
		const uint64_t cycles = last.cycles - first.cycles;

		if ((int64_t)cycles > 0 && cycles / PRECISION > MAX(first.doubt, last.doubt))
			return (uint64_t)((double)(last.nanoseconds - first.nanoseconds) * 0x1p32 /
					  (double)cycles);
	}
	return 0;
}

#else

/* The architecture promises a constant rate, and the kernel mends the readings of faulty parts. */
static uint64_t find_cycle_scale(void)
{
	uint64_t hertz;

	__asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
	return hertz ? (UINT64_C(1000000000) << 32) / hertz : 0;
}

#endif

/* Takes the fastest of several batches, which is the least likely to have been interrupted. */
static void measure_cost(void)
{
	enum {
		BATCHES = 4,
		PAIRS = 64
	};
	struct pc_counter counter = { .pc_cells = &libpc_scratch };
	uint64_t floor = UINT32_MAX, cost = UINT32_MAX;

	for (uint32_t batch = 0; batch < BATCHES; batch++) {
		const uint64_t total = CELL_SUM(&libpc_scratch, total_ns);
		const uint64_t start = read_nanoseconds(CLOCK_MONOTONIC);

		for (uint32_t pair = 0; pair < PAIRS; pair++) {
			INIT_PC(measurement);
			pc_stop(&measurement, &counter);
		}
		const uint64_t taken = read_nanoseconds(CLOCK_MONOTONIC) - start;

		cost = MIN(cost, taken / PAIRS);
		floor = MIN(floor, (CELL_SUM(&libpc_scratch, total_ns) - total) / PAIRS);
	}
	libpc_setup.floor_ns = (uint32_t)floor;
	libpc_setup.cost_ns = (uint32_t)cost;
}

void libpc_set_up(void)
{
	const char *clock = secure_getenv("PCPROF_PC_CLOCK");
	const long cpus = sysconf(_SC_NPROCESSORS_CONF);

	libpc_setup.cpus = (uint32_t)MIN(MAX(cpus, 1), REGION_MOST_CPUS);
	if (&__rseq_size && &__rseq_offset && __rseq_size) {
		libpc_setup.rseq_offset = __rseq_offset;
		libpc_setup.has_rseq = true;
	}
	if (!clock || strcmp(clock, "monotonic") != 0)
		libpc_setup.cycle_scale = find_cycle_scale();
	if (libpc_setup.has_rseq && libpc_setup.cycle_scale)
		libpc_setup.usual_cycles = UINT64_MAX / libpc_setup.cycle_scale;
	measure_cost();
}
