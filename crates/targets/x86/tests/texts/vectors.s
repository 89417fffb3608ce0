# Masks, broadcasts and rounding.
	vaddps	%zmm31, %zmm17, %zmm8 {%k7} {z}
	vaddps	4(%rax){1to16}, %zmm1, %zmm2{%k1}
	vaddps	{rz-sae}, %zmm1, %zmm2, %zmm3
	vcvtsi2ss	%eax, {rd-sae}, %xmm1, %xmm2
	vcmpps	$1, {sae}, %zmm1, %zmm2, %k3{%k4}
	vmovdqu8	%zmm1, -64(%rdi){%k2}

# Short displacements count in operands, or in lanes.
	vmovaps	8128(%rax), %zmm0
	vmovaps	8192(%rax), %zmm0
	vmovups	32(%rax), %zmm0
	vpcompressq	%zmm1, 1016(%rax)
	vpgatherqd	-512(%r9,%zmm29,4), %ymm1{%k1}
	vgatherdpd	%ymm2, (,%xmm4,8), %ymm1

# The distance to a symbol allows for the immediate, and is never scaled.
	vpternlogd	$0x96, table+64(%rip), %zmm1, %zmm2
	vpaddq	table(%rip){1to8}, %zmm1, %zmm2
	vpblendvb	%ymm3, table(%rip), %ymm1, %ymm2
	vmovdqa64	table(%rbx), %zmm0

# The choice of an encoding.
	vpdpbusd	%ymm1, %ymm2, %ymm3
	{vex} vpdpbusd	%ymm1, %ymm2, %ymm3
	{vex3} vpaddd	%ymm1, %ymm2, %ymm3
	{evex} vpaddd	%ymm1, %ymm2, %ymm3
	vmovaps	%ymm9, %ymm1

# Names that stand for an operand or a length.
	vcmpltps	%zmm1, %zmm2, %k1
	vcmpneq_uqsd	%xmm1, %xmm2, %xmm3
	vcmpgeph	%ymm1, %ymm2, %k1
	vpcmpnleud	%zmm1, %zmm2, %k1
	vpcmpeqd	%zmm1, %zmm2, %k1
	vpcomgtub	%xmm1, %xmm2, %xmm3
	pclmulhqlqdq	%xmm1, %xmm2
	vpclmullqhqdq	%zmm1, %zmm2, %zmm3
	vcvtpd2psy	(%rax), %xmm0
	vcvtpd2ps	(%rax){1to4}, %xmm0
	vfpclasspsz	$1, (%rax), %k1

	.intel_syntax noprefix
	vaddpd	zmm1{k1}{z}, zmm2, qword bcst [rax+8]
	vaddpd	zmm1, zmm2, qword ptr [rax]{1to8}
	vaddpd	zmm1, zmm2, [rax]{1to8}
	vaddpd	zmm1, zmm2, zmm3, {ru-sae}
	vaddpd	zmm1, zmm2, zmm3{ru-sae}
	vmovdqu32	zmmword ptr [rdi]{k1}, zmm20
	vpscatterdd	[zmm4+rsi]{k1}, zmm0
	vpgatherdd	xmm0, [rax+xmm4], xmm1
	paddb	mm0, qword ptr [rax]
