/*
 * x86-64 functions that keep their frame's address in rax while they call a helper, as OpenSSL's
 * AES-GCM does. One helper leaves that register alone, and the other points it at a decoy.
 */
#include "tests/workloads/spin.h"

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                \
		".cfi_startproc\n" body "ret\n.cfi_endproc\n.size " #name ", . - " #name "\n");

#define CALLING(helper)                                                                            \
	"mov %rsp, %rax\n.cfi_def_cfa_register %rax\n"                                             \
	"sub $128, %rsp\nand $-64, %rsp\n"                                                         \
	"lea decoy+8(%rip), %rdx\nmov %rdx, (%rsp)\n"                                              \
	"call " #helper "\n"                                                                       \
	"mov %rax, %rsp\n.cfi_def_cfa_register %rsp\n"

#define COUNT_DOWN "1: dec %rdi\njnz 1b\n"

FUNCTION(decoy, ".fill 16, 1, 0x90\n")
FUNCTION(keeps, COUNT_DOWN)
FUNCTION(spoils, "mov %rax, %rcx\nlea 8(%rsp), %rax\n" COUNT_DOWN "mov %rcx, %rax\n")
FUNCTION(calls_keeps, CALLING(keeps))
FUNCTION(calls_spoils, CALLING(spoils))

void calls_keeps(long rounds);
void calls_spoils(long rounds);

int main(void)
{
	FOR_SECONDS(0.3) {
		calls_keeps(500000);
		calls_spoils(500000);
	}
	return 0;
}
