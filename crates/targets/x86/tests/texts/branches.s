	.text
	.globl	entry
	.type	entry, @function
entry:
	.cfi_startproc
	pushq	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
1:	dec	%ecx; jnz 1b
	jz	2f
	.skip	124, 0x90
	jmp	3f	# grows, and so makes the one before grow
	nop
2:	.fill	130, 1, 0xcc
3:	call	outside
	jmp	outside@PLT
	jne	outside
	loop	3b
	call	*outside@GOTPCREL(%rip)
	movq	outside@GOTPCREL(%rip), %rax
	cmpb	$1, table+3(%rip)
	movl	$table, %eax
	movq	$table+8, %rax
	movq	%fs:counter@TPOFF, %rax
	rep stosb
	rep; nop
	lock; incl (%rdi)
	andb	$~0x80, (%rdi)
	popq	%rbp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size	entry, .-entry

	.section .rodata
table:	.long	1b-table, 3b-2b
	.quad	entry, 2b
	.uleb128 3b-1b
