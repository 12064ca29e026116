/* A program of COUNT functions. Each spins for some microseconds and runs on into the next. */
	.macro function
	.type function_\@, %function
function_\@:
#ifdef __x86_64__
	mov $60000, %eax
1:	sub $1, %eax
	jnz 1b
#else
	mov w0, 60000
1:	subs w0, w0, 1
	b.ne 1b
#endif
	.size function_\@, . - function_\@
	.endm

	.text
	.globl main
main:
	.rept COUNT
	function
	.endr
	ret

	.section .note.GNU-stack, "", %progbits
