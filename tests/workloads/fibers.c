/*
 *   fibers context  spins on a makecontext fiber
 *   fibers planted  on a stack whose first return address is inside the function that made it, as
 *                   with Boost.Context (x86-64)
 *   fibers zero     on a stack whose first return address is zero (x86-64)
 */
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "tests/workloads/spin.h"

enum {
	STACK_SIZE = 65536
};

SPINNER(leaf)

DISTINCT static void body(void)
{
	leaf(0.15);
	exit(0);
}

#if defined(__x86_64__)
__asm__(".text\n"
	".type make_fiber, @function\n"
	"make_fiber: lea 1f(%rip), %rax\n"
	"	and %rdx, %rax\n"
	"	mov %rdi, %rsp\n"
	"	push %rax\n"
	"	jmp *%rsi\n"
	"1:	hlt\n"
	".size make_fiber, . - make_fiber\n");
void make_fiber(char *top, void (*function)(void), long address_mask);
#endif

int main(int argc, char **argv)
{
	char *stack = calloc(1, STACK_SIZE);
	ucontext_t home, fiber;

#if defined(__x86_64__)
	if (argc > 1 && strcmp(argv[1], "context") != 0)
		make_fiber(stack + STACK_SIZE, body, strcmp(argv[1], "zero") ? -1 : 0);
#endif
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
	fiber.uc_link = NULL;
	makecontext(&fiber, body, 0);
	return swapcontext(&home, &fiber);
}
