/* The shape of an x86-64 vdso whose exports jump into code that has no symbol. */
.macro export name, body
	.globl \name
	.type \name, @function
\name:	endbr64
	{disp32} jmp \body
	.size \name, . - \name
.endm

.macro body name
\name:	.cfi_startproc
	.fill 32, 1, 0x90
	ret
	.cfi_endproc
.endm

	.text
	body own_body
	body shared_body
	export own, own_body
	export first, shared_body
	export second, shared_body

	.section .note.GNU-stack, "", @progbits
