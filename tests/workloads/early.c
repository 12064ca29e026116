/* Does all its work before main, and then exits, or raises the signal whose number it is given. */
#include <signal.h>
#include <stdlib.h>

#include "tests/workloads/spin.h"

static __attribute__((constructor)) void before_main(void)
{
	spin(0.05);
}

int main(int argc, char **argv)
{
	return argc > 1 ? raise((int)strtol(argv[1], NULL, 10)) : 0;
}
