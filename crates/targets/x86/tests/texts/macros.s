	.data
	.macro	entry name:req, size=4, rest:vararg
\name\()_start:
	.byte	\size
	.ifnb	\rest
	.short	\rest
	.endif
	.long	\@
	.endm
	entry	first
	entry	second, 8, 1, 2, 3
	entry	size=2, name=third
	entry	fourth,, 9
	entry	fifth 3 7

	# An argument may hold several statements.
	.macro	twice code
	\code
	\code
	.endm
	twice	".byte 1; .byte 2"

	.macro	maker name, value
	.macro	\name
	.byte	\value
	.endm
	.endm
	maker	three, 3
	three
	.purgem	three
	maker	three, 33
	three

	.macro	down n
	.ifeq	\n
	.exitm
	.endif
	.byte	\n
	down	(\n-1)
	.endm
	down	4

	# Which register is it?
	.macro	number of
	.set	.Lindex, 0
	.irp	each, rax, rcx, rdx
	.ifc	\of, %\each
	.byte	.Lindex
	.endif
	.set	.Lindex, .Lindex + 1
	.endr
	.endm
	number	%rdx

	.irpc	digit, 123
	.irp	units, 1,, 3
	.byte	\digit\units
	.endr
	.endr
	.irp	nothing
	.byte	5\nothing
	.endr

	.irp	n, -1, 0, 1
	.iflt \n; .byte 1; .endif
	.ifle \n; .byte 2; .endif
	.ifgt \n; .byte 3; .endif
	.ifge \n; .byte 4; .endif
	.if \n < 0; .byte 5; .elseif \n; .byte 6; .else; .byte 7; .endif
	.endr
	.ifeqs	"a,b", "a,b"
	.byte	8
	.endif
	.ifnes	"a", "a"
	.if	never defined
	.else
	.err
	.endif
	.endif

	.altmacro
	.macro	labelled stem, count, text
	LOCAL	end
stem&count:
	.byte	end - stem&count
	.ascii	"text"
end:
	.endm
	labelled row, %2*3, <x!>y,z>
	labelled row, 7, w
	.noaltmacro
	.byte	row7 - row6

	.text
	.set	counter, %rcx
	pointer = %rsi
	other = pointer
	mov	8(other, counter, 2), counter
	.set	counter, %rdx
	inc	counter
	.end
	this is never read
