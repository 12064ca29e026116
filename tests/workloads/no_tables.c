/*
 * usage: no_tables [SECONDS]
 * x86-64 assembly with no unwind table, in the styles of codecs and of GMP. Without an argument it
 * passes once through each, so that it can be single-stepped.
 */
#include <alloca.h>
#include <stdlib.h>

#include "tests/workloads/spin.h"

#define FUNCTION(name, body)                                                                       \
	void name(long rounds);                                                                    \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body           \
		".size " #name ", . - " #name "\n");

#define COUNT_DOWN "1: dec %rdi\njnz 1b\n"

/* A walk of frame pointers would skip this one's caller. */
FUNCTION(frameless, COUNT_DOWN "ret\n")
FUNCTION(pushes, "push %rbx\npush %rbp\nmov %rdi, %rbp\nxor %ebx, %ebx\n" COUNT_DOWN
		 "pop %rbp\npop %rbx\nret\n")
FUNCTION(aligns_by_register,
	 "mov %rsp, %r11\nand $-32, %rsp\nsub $256, %rsp\n" COUNT_DOWN "mov %r11, %rsp\nret\n")
FUNCTION(aligns_by_slot,
	 "push %rbp\nmov %rsp, %rbp\nand $-64, %rsp\nsub $256, %rsp\nmov %rbp, 248(%rsp)\n"
	 "xor %ebp, %ebp\n" COUNT_DOWN "mov 248(%rsp), %rsp\npop %rbp\nret\n")
FUNCTION(calls_helper,
	 "push %rbp\nxor %ebp, %ebp\nsub $40, %rsp\ncall pushes\nadd $40, %rsp\npop %rbp\nret\n")
FUNCTION(switches,
	 "push %rbp\nlea 2f(%rip), %rbp\n" COUNT_DOWN "jmp *%rbp\n.p2align 4\n2: pop %rbp\nret\n")
/* The way out must not lead through the call, into the function after it. */
FUNCTION(may_abort, "push %rbp\nxor %ebp, %ebp\njmp 1f\n2: pop %rbp\nret\n" COUNT_DOWN
		    "jz 2b\ncall abort@PLT\n")
FUNCTION(after_abort, COUNT_DOWN "ret\n")

/* Here the way with the fewest calls is into the next function, and a stale address is on top. */
FUNCTION(aborts_or_calls, "lea 3f(%rip), %rax\npush %rax\n" COUNT_DOWN
			  "jnz 2f\ninc %rdi\ncall frameless\n3: inc %rdi\ncall frameless\npop "
			  "%rax\nret\n2: call abort@PLT\n")
FUNCTION(next_function, COUNT_DOWN "ret\n")
FUNCTION(calls_without_frame, "call frameless\nmov $2, %edi\ncall frameless\nret\n")
/* A caller that keeps no frame record must not be skipped because its callee keeps one. */
FUNCTION(keeps_record, "push %rbp\nmov %rsp, %rbp\n" COUNT_DOWN "leave\nret\n")
FUNCTION(keeps_none, "push %rbx\ncall keeps_record\npop %rbx\nret\n")

/* With alloca, its own callers are found only if its frame pointer is restored. */
static DISTINCT void caller(long rounds)
{
	void *room = alloca((size_t)rounds % 16 + 1);

	frameless(rounds);
	pushes(rounds);
	aligns_by_register(rounds);
	aligns_by_slot(rounds);
	calls_helper(rounds);
	switches(rounds);
	may_abort(rounds);
	after_abort(rounds);
	aborts_or_calls(rounds);
	calls_without_frame(rounds);
	keeps_none(rounds);
	__asm__ volatile("" : : "r"(room) : "memory");
}

int main(int argc, char **argv)
{
	if (argc < 2)
		caller(2);
	else
		FOR_SECONDS(strtod(argv[1], NULL))
			caller(100000);
	return 0;
}
