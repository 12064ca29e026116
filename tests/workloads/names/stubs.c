/* Spends argv[1] seconds calling strlen, and as long calling clock_gettime. */
#include <stdlib.h>
#include <string.h>

#include "tests/workloads/spin.h"

int main(int argc, char **argv)
{
	const double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
	const char *volatile text = "";
	volatile size_t length = 0;
	struct timespec now;

	FOR_SECONDS(seconds)
		for (int i = 0; i < 300000; i++)
			length += strlen(text);
	FOR_SECONDS(seconds)
		for (int i = 0; i < 30000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return 0;
}
