/* Two functions call getppid, 70 and 30 times. */
#include <unistd.h>

#include "tests/workloads/spin.h"

DISTINCT void call_often(void)
{
	for (int i = 0; i < 70; i++)
		getppid();
}

DISTINCT void call_seldom(void)
{
	for (int i = 0; i < 30; i++)
		getppid();
}

int main(void)
{
	call_often();
	call_seldom();
	return 0;
}
