/*
 * x86-64 functions that realign their stack and keep the old stack pointer below the new one. With
 * LIBRARY it is only those; otherwise it is a program that calls them.
 */
#include "tests/workloads/spin.h"

/* The escape says that the CFA is *(rsp - 8) + 8. */
#define REALIGNED(name, second_copy)                                                               \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                \
		".cfi_startproc\n"                                                                 \
		"	mov %rsp, %rax\n"                                                                \
		".cfi_def_cfa_register %rax\n"                                                     \
		"	sub $512, %rsp\n"                                                                \
		"	and $-64, %rsp\n"                                                                \
		"	mov %rax, -8(%rsp)\n" second_copy                                          \
		".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n"                                 \
		"1:	dec %rdi\n"                                                                    \
		"	jnz 1b\n"                                                                        \
		"	mov -8(%rsp), %rsp\n"                                                            \
		".cfi_def_cfa %rsp, 8\n"                                                           \
		"	ret\n"                                                                           \
		".cfi_endproc\n.size " #name ", . - " #name "\n");

#ifdef LIBRARY
REALIGNED(in_library, "")
#else
REALIGNED(called_directly, "")
REALIGNED(with_second_copy, "mov %rax, 32(%rsp)\n")
REALIGNED(without_evidence, "")

typedef void work(long rounds);
work in_library, called_directly, with_second_copy, without_evidence;

/* Leaves return addresses, one of them from the same function, where its frame will be. */
DISTINCT static void litter(int depth)
{
	if (depth)
		litter(depth - 1);
	else
		called_directly(1);
	__asm__ volatile("");
}

DISTINCT static void caller(work *pointer)
{
	FOR_SECONDS(0.15) {
		litter(8);
		called_directly(500000);
		in_library(500000);
		pointer(500000);
	}
}

int main(void)
{
	caller(without_evidence);
	caller(with_second_copy);
	return 0;
}
#endif
