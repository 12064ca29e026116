/* Splits its time between two of its own functions and one in a library, and prints each share. */
#include <stdio.h>

#include "tests/workloads/spin.h"

double in_library(double seconds);
double heavy(double seconds);
double light(double seconds);

#ifdef LIBRARY
SPINNER(in_library)
#else
SPINNER(heavy)
SPINNER(light)

int main(void)
{
	double heavy_time = 0, light_time = 0, library_time = 0;

	for (int round = 0; round < 5; round++) {
		heavy_time += heavy(0.03);
		light_time += light(0.01);
		library_time += in_library(0.02);
	}
	const double total = heavy_time + light_time + library_time;

	printf("%f %f %f %f\n", heavy_time / total, light_time / total, library_time / total,
	       total);
	return 0;
}
#endif
