/* Functions as assembly programmers write them, for x86-64. None has a size. */
	.text
	.globl typed, untyped, with_entry, without_entry
	.type typed, @function
typed:
	nop
rows:
	dec %rdi
	jnz rows
	ret

untyped:
	nop
untyped.loop:
	ret
helper:
	ret

	.type with_entry, @function
with_entry:
	.cfi_startproc
	nop
	ret
	nop
	.cfi_endproc

	.type hidden, @function
hidden:
	.cfi_startproc
	nop
	ret
	.cfi_endproc

	.type without_entry, @function
without_entry:
	test %rdi, %rdi
	jz 1f
	ret
1:	ret

	.type unknowable, @function
unknowable:
	ret
	.section .note.GNU-stack, "", @progbits
