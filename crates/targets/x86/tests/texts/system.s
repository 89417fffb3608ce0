# What kernels and firmware write.
	movq	%cr3, %rax
	mov	%r9, %cr8
	mov	%dr7, %rdx
	mov	%ax, %ds
	pushq	%fs
	pushw	$300
	inb	(%dx), %al
	outl	%eax, $0x80
	rep insl
	inb	$0x60
	outw	%dx
	lgdt	table(%rip)
	ljmp	*(%rax)
	lretq
	iretq
	sysretq
	xchg	%ax, %ax

# Operands that are only implied.
	monitor	%rax, %ecx, %edx
	mwait	%eax, %ecx
	vmrun	%rax
	xlat	(%rbx)

# Addresses of 64 bits.
	movabs	0x123456789a, %al
	movabsq	%rax, table+8
	movabsw	%gs:8, %ax

# Prefixes as words.
	rex64/fxsave	(%rdi)
	rex.wb push	%rax
	xacquire lock incl	(%rdi)
	addr32 rep movsb
	data16 lea	table(%rip), %rdi
