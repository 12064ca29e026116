/* Spends argv[1] seconds in each of several functions that are easy to name wrongly. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/workloads/names/inlined.h"

double other_file(double seconds);

int guarded_counter[4];

static SPINNER(twin)

SPINNER(__aliased)
double aliased(double seconds) __attribute__((weak, alias("__aliased")));

DISTINCT double with_inlines(double seconds) /* declares with_inlines */
{
	return outer_helper(seconds) * 2; /* calls outer_helper */
}

int main(int argc, char **argv)
{
	const double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;

	printf("%f\n",
	       twin(seconds) + aliased(seconds) + with_inlines(seconds) + other_file(seconds));
	return guarded_counter[1];
}
