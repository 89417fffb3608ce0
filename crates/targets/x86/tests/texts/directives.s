	.set	WIDTH, 4 * (2 + 1) - 1 << 1
	.macro	pair first, second=7
	.byte	\first, \second
	.if	\first > 1
	pair	\first-1, \second
	.endif
	.endm

	.data
	pair	3
	.irp	register, rax, r9
	push	%\register
	.endr
	.rept	3
	.short	WIDTH, 'a', 0b101, 017
	.endr
	.balign	8
	.ifdef	WIDTH
	.asciz	"tab\t, \"quote\", \101\x42; # not a comment"
	.else
	.error	"unreachable"
	.endif
	.pushsection .extra, "aw", @progbits
	.sleb128 -300
	.double	1.5
	.popsection
	.octa	0x000102030405060708090a0b0c0d0e0f /* back in .data */

	.intel_syntax noprefix
	.text
	mov	qword ptr [rdi + 8*rsi - 16], 5
	lea	rax, [rip + outside]
	vpaddd	ymm1, ymm2, ymmword ptr [rsp + rbx]
	fsub	st(2), st
	.att_syntax
	fsub	%st, %st(2)
	cmpltps	%xmm1, %xmm2
