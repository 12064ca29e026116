/* For each number on stdin, burns that many CPU seconds and prints the microseconds it took. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/workloads/spin.h"

double work(double seconds);

SPINNER(work)

int main(void)
{
	char line[64];

	while (fgets(line, sizeof line, stdin)) {
		printf("%.0f\n", work(strtod(line, NULL)) * 1e6);
		fflush(stdout);
	}
	return 0;
}
