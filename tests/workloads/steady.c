/* steady ROUNDS FACTOR: three functions take turns, and `changing` takes FACTOR times as long. */
#include <stdlib.h>

#include "tests/workloads/spin.h"

double first(double seconds);
double second(double seconds);
double changing(double seconds);

SPINNER(first)
SPINNER(second)
SPINNER(changing)

int main(int argc, char **argv)
{
	if (argc != 3)
		return 1;
	const double factor = strtod(argv[2], NULL);

	for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
		first(0.03);
		second(0.015);
		changing(0.015 * factor);
	}
	return 0;
}
