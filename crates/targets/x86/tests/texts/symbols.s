	.text
	.globl	old, new
old:	ret
new:	ret
	.symver	old, api@V1, remove
	.symver	new, api@@@V2
	.symver	wanted, memcpy@GLIBC_2.2.5
	.weakref maybe, optional
	call	wanted
	call	maybe
	.set	shorter, wanted
	call	shorter
	.weak	replaceable
	.set	replaceable, inner
inner:	call	replaceable

	lea	variable@TLSDESC(%rip), %rax
	call	*variable@TLSCALL(%rax)
	movabs	$elsewhere@PLTOFF, %rax
	.reloc	., R_X86_64_NONE, kept
	.reloc	inner + 1, BFD_RELOC_NONE, 1f + 2
1:	nop

	.cfi_startproc
	.cfi_val_offset %rbx, -16
	.pushsection .text.other, "ax"
	.cfi_startproc
	ret
	.cfi_endproc
	.popsection
	ret
	.cfi_endproc

	.data
	.comm	shared, 8, 8
	.comm	shared, 8, 8
	.local	own
	.comm	own, 4, 4
	.quad	old, new, shared, own, elsewhere@SIZE
	.pushsection .grouped, "awG", @progbits, signature, comdat
	.long	inner - .
	.pushsection .follower, "a?", @progbits
	.byte	1
	.popsection
	.popsection
