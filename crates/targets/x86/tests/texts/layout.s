	# The first code is padded to the size of the second, which may replace it.
	.macro	alternative old, new
1:	\old
2:	.skip	-(((5f-4f)-(2b-1b)) > 0) * ((5f-4f)-(2b-1b)), 0x90
3:	.pushsection .alternatives, "a"
	.long	1b - ., 4f - .
	.byte	3b - 1b, 5f - 4f
	.popsection
	.pushsection .replacements, "ax"
4:	\new
5:	.popsection
	.endm

	.text
start:	jmp	.Lfar
	alternative "nop", "lfence; rdtsc"
	alternative "mov $1, %eax", "cltq"
	alternative "jmp start", "call outside; .skip 120, 0xcc"
.Lfar:	mov	$(.Lend - start) * 2, %eax
	lea	outside + (.Lend - start)(%rip), %rax
	.nops	(.Lend - .Lpadded) * 3
.Lpadded:
	ret
	int3
.Lend:	.nops	7, 4
	.intel_syntax noprefix
	mov	eax, (.Llater - .Lend) shr 1
	mov	eax, 6 and not 2
	.att_syntax
.Llater:

	.subsection 2
	.byte	2
	.subsection 1
.Lcold:	.byte	1
	.balign	8, 0xcc
	.previous
	.byte	22
	.text
	.long	.Lcold - start

	.data
table:	.rept	20
0:	.byte	1, 2
	.org	0b + 4, 0xee
	.endr
known:	.quad	0
	.set	size, . - known
	.if	size == 8 && . > known
	.byte	size / 4
	.endif
	.zero	100
	.if	. - known != 109
	.error	"the distance across zeros is known"
	.endif
	.balign	4
	.org	table + 200
	.org	208, 1
	. = . + 3
	.fill	(9f - 8f) / 100, 3, 0x010203
	.fill	2, 8, 0x11223344
8:	.uleb128 9f - 8b, (9f - 8b) * 1000
	.sleb128 8b - 9f, -64, 64
	.skip	300
9:	.long	(9b - table) >> 1, ~(9b - table), !(9b - table), 1 ! 2, (9b - 8b) + (9b - table)

	# A use before any assignment gets the first.
	.long	later
	.set	later, 2
	.long	later
	.set	later, 5
	.set	cursor, table
	.quad	cursor
	.set	cursor, cursor + 8
	.long	cursor - table

	.octa	-2, 0x0102030405060708090a, 010
	.float	0f1.5, -0.1, inf
	.double	1e-310, 2
	.string16 "ab"
	.dc.a	table
