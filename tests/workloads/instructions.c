/* instructions TOTAL: runs that many, three quarters in heavy() and the rest in light(). */
#include <stdint.h>
#include <stdlib.h>

/* Each function runs two instructions for every round. */
#ifdef __aarch64__
#define LOOP "1: subs x0, x0, #1\nb.ne 1b\nret\n"
#else
#define LOOP "1: sub $1, %rdi\njnz 1b\nret\n"
#endif
#define COUNTED(name)                                                                              \
	__asm__(".pushsection .text\n.balign 16\n.globl " #name "\n.type " #name                   \
		", %function\n" #name ":\n" LOOP ".size " #name ", . - " #name "\n.popsection");   \
	void name(uint64_t rounds)

COUNTED(heavy);
COUNTED(light);

int main(int argc, char **argv)
{
	const uint64_t eighth = argc > 1 ? strtoull(argv[1], NULL, 10) / 8 : 0;

	if (!eighth)
		return 2;
	heavy(3 * eighth);
	light(eighth);
	return 0;
}
