/* usage: training SECONDS. What is hot here cannot be guessed from the source. */
#include <stdlib.h>

#include "tests/workloads/spin.h"

#define STIR(x) ((x) = ((x) ^ (x) >> 7) * 0x9e3779b97f4a7c15)
#define STIR_WELL(x) (STIR(x), STIR(x), STIR(x), STIR(x))

static volatile uint64_t threshold = 15, sink;

static DISTINCT void never(void)
{
	sink = 1;
}

static inline __attribute__((always_inline)) uint64_t inlined(uint64_t value)
{
	return STIR_WELL(value), sink = value;
}

static DISTINCT uint64_t warm(uint64_t value)
{
	return STIR_WELL(value);
}

/* Both arms are on one line, so only discriminators tell them apart. One turn in 16 is `warm`. */
static DISTINCT uint64_t hot(uint64_t value)
{
	for (uint32_t i = 0; i < 100000; i++)
		value = (i & 15) < threshold ? inlined(value) : warm(value + 1);
	return value;
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		never();
		return 1;
	}
	for (uint64_t value = 1; thread_seconds() < strtod(argv[1], NULL);)
		value = hot(value) | 1;
	return 0;
}
