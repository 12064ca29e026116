/* Two callers share one leaf, three to one, and the leaf spends its time on one marked line. */
#include <stdlib.h>

#include "tests/workloads/spin.h"

static volatile uint64_t sink;

static inline __attribute__((always_inline)) void stir(void)
{
	/* clang-format off */
	for (uint64_t i = 0; i < 300000; i++) sink = i; /* HOT </script><b id="injected"> */
	/* clang-format on */
}

DISTINCT void leaf(double seconds)
{
	FOR_SECONDS(seconds)
		stir();
}

DISTINCT void often(double seconds)
{
	leaf(0.75 * seconds);
	sink = 0;
}

DISTINCT void seldom(double seconds)
{
	leaf(0.25 * seconds);
	sink = 1;
}

int main(int argc, char **argv)
{
	const double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;

	often(seconds);
	seldom(seconds);
	return 0;
}
