/*
 * Spins in the function -DNAME, as a library or as a program, and prints the seconds that it took.
 * As a program: named SECONDS [READY GO]; it creates READY, then waits for GO before it spins.
 * Afterwards it lives on for as long as the file $LINGER exists.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

SPINNER(NAME)

double (*const entry)(double) = NAME;

int main(int argc, char **argv)
{
	if (argc > 3) {
		close(creat(argv[2], 0644));
		while (access(argv[3], F_OK))
			usleep(2000);
	}
	printf("%f\n", NAME(strtod(argv[1], NULL)));
	for (const char *linger = getenv("LINGER"); linger && !access(linger, F_OK);)
		usleep(2000);
	return 0;
}
