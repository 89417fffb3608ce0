//! Every instruction that we know, with its encodings. A mnemonic's shorter forms come first.
#![allow(clippy::unusual_byte_groupings, clippy::mistyped_literal_suffixes)]

use super::families::*;
use super::notation::*;
use crate::asm::Condition;

super::instructions! {
    conditional {
        Jcc "j" = op(0x70, &[JUMP]);
        Setcc "set" = op(0x0f_90, &[RM8]);
        Cmovcc "cmov" = load(0x0f_40);
    }

    // Moves
    Mov = op(0x89, &[RM, R]).sizes(ANY)
        .or(op(0x8b, &[R, M]).sizes(ANY).relaxable())
        .or(op(0xb8, &[R.in_opcode(), I]).sizes(WORD | DWORD))
        .or(op(0xb0, &[R.in_opcode(), I]).sizes(BYTE))
        .or(group(0xc7, 0, &[RM, I]).sizes(ANY))
        .or(op(0xb8, &[R.in_opcode(), I64]).sizes(QWORD))
        .or(op(0x8c, &[R.rm(), SEGMENT]).sizes(WORD | DWORD))
        .or(op(0x8e, &[SEGMENT, RM16.or(R32)]));
    Movabs = op(0xb8, &[R.in_opcode(), I64]).sizes(QWORD);
    Movzx = extend(0x0f_b6);
    Movsx = extend(0x0f_be);
    Movsxd = op(0x63, &[R, RM32]).suffix("l").sizes(QWORD);
    Movbe = op(0x0f_38_f0, &[R, M]).sizes(WIDE).or(op(0x0f_38_f1, &[M, R]).sizes(WIDE));
    Movnti = op(0x0f_c3, &[M, R]).sizes(LONG);
    Lea = op(0x8d, &[R, MEMORY]).sizes(WIDE);
    Xchg = op(0x90, &[ACCUMULATOR, NOT_ACCUMULATOR]).sizes(WIDE)
        .or(op(0x90, &[NOT_ACCUMULATOR, ACCUMULATOR]).sizes(WIDE))
        .or(op(0x87, &[RM, R]).sizes(ANY))
        .or(op(0x87, &[R, M]).sizes(ANY))
        .lockable();
    Bswap = op(0x0f_c8, &[R.in_opcode()]).sizes(LONG);
    Push = stack(0x50, 0xff, 6).or(op(0x6a, &[SIGNED_8]).or(op(0x68, &[I32])).suffix("q"));
    Pop = stack(0x58, 0x8f, 0);
    Cbw = plain(0x66_98); Cwde = plain(0x98); Cdqe = plain(0x98).w();
    Cwd = plain(0x66_99); Cdq = plain(0x99); Cqo = plain(0x99).w();
    Xlatb = plain(0xd7);

    // Arithmetic
    Add = arithmetic(0); Or = arithmetic(1); Adc = arithmetic(2); Sbb = arithmetic(3);
    And = arithmetic(4); Sub = arithmetic(5); Xor = arithmetic(6); Cmp = arithmetic(7);
    Test = op(0x85, &[RM, R]).sizes(ANY).or(op(0x85, &[R, M]).sizes(ANY)).relaxable()
        .or(op(0xa9, &[ACCUMULATOR, I]).sizes(ANY))
        .or(group(0xf7, 0, &[RM, I]).sizes(ANY));
    Inc = unary(0xff, 0).lockable(); Dec = unary(0xff, 1).lockable();
    Not = unary(0xf7, 2).lockable(); Neg = unary(0xf7, 3).lockable();
    Mul = unary(0xf7, 4); Div = unary(0xf7, 6); Idiv = unary(0xf7, 7);
    Imul = load(0x0f_af)
        .or(op(0x6b, &[R, RM, SIGNED_8]).sizes(WIDE))
        .or(op(0x69, &[R, RM, I]).sizes(WIDE))
        .or(unary(0xf7, 5));
    Adcx = op(0x66_0f_38_f6, &[R, RM]).sizes(LONG);
    Adox = op(0xf3_0f_38_f6, &[R, RM]).sizes(LONG);
    Crc32 = op(0xf2_0f_38_f1, &[R32, RM]).sizes(BYTE | WORD | DWORD)
        .or(op(0xf2_0f_38_f1, &[R64, RM]).sizes(BYTE | QWORD).w());

    // Shifts and bits
    Rol = shift(0); Ror = shift(1); Rcl = shift(2); Rcr = shift(3); Shl = shift(4); Shr = shift(5); Sar = shift(7);
    Shld = double_shift(0x0f_a4); Shrd = double_shift(0x0f_ac);
    Bt = bit_test(4); Bts = bit_test(5).lockable(); Btr = bit_test(6).lockable(); Btc = bit_test(7).lockable();
    Bsf = load(0x0f_bc); Bsr = load(0x0f_bd);
    Popcnt = load(0xf3_0f_b8); Tzcnt = load(0xf3_0f_bc); Lzcnt = load(0xf3_0f_bd);
    Blsr = lowest_bit(1); Blsmsk = lowest_bit(2); Blsi = lowest_bit(3);
    Andn = bits(0x0f_38_f2, &[R, R.vvvv(), RM]);
    Pdep = bits(0xf2_0f_38_f5, &[R, R.vvvv(), RM]);
    Pext = bits(0xf3_0f_38_f5, &[R, R.vvvv(), RM]);
    Mulx = bits(0xf2_0f_38_f6, &[R, R.vvvv(), RM]);
    Bzhi = bits(0x0f_38_f5, &[R, RM, R.vvvv()]);
    Bextr = bits(0x0f_38_f7, &[R, RM, R.vvvv()]);
    Shlx = bits(0x66_0f_38_f7, &[R, RM, R.vvvv()]);
    Shrx = bits(0xf2_0f_38_f7, &[R, RM, R.vvvv()]);
    Sarx = bits(0xf3_0f_38_f7, &[R, RM, R.vvvv()]);
    Rorx = bits(0xf2_0f_3a_f0, &[R, RM, I8]);

    // Control
    Jmp = op(0xeb, &[JUMP]).or(indirect(4));
    Call = op(0xe8, &[DISTANCE_32]).suffix("q").or(indirect(2));
    Ret = plain(0xc3).or(op(0xc2, &[I16])).suffix("q");
    Enter = op(0xc8, &[I16, I8]).suffix("q");
    Leave = plain(0xc9).suffix("q");
    Loopne = op(0xe0, &[DISTANCE_8]); Loope = op(0xe1, &[DISTANCE_8]);
    Loop = op(0xe2, &[DISTANCE_8]); Jrcxz = op(0xe3, &[DISTANCE_8]);
    Nop = plain(0x90).or(group(0x0f_1f, 0, &[RM]).sizes(WIDE));
    Int3 = plain(0xcc); Int = op(0xcd, &[I8]); Ud2 = plain(0x0f_0b); Ud1 = load(0x0f_b9); Hlt = plain(0xf4);
    Syscall = plain(0x0f_05); Iretq = plain(0xcf).w(); Endbr64 = plain(0xf3_0f_1e_fa);
    Xbegin = op(0xc7_f8, &[DISTANCE_32]); Xabort = op(0xc6_f8, &[I8]);
    Xend = plain(0x0f_01_d5); Xtest = plain(0x0f_01_d6);

    // Flags
    Clc = plain(0xf8); Stc = plain(0xf9); Cmc = plain(0xf5); Cld = plain(0xfc); Std = plain(0xfd);
    Cli = plain(0xfa); Sti = plain(0xfb); Lahf = plain(0x9f); Sahf = plain(0x9e);
    Pushfq = plain(0x9c); Popfq = plain(0x9d);

    // Strings and ports. `movsd` and `cmpsd` are with their SSE namesakes.
    Movsb = plain(0xa4); Movsw = plain(0x66_a5); Movsq = plain(0xa5).w();
    Cmpsb = plain(0xa6); Cmpsw = plain(0x66_a7); Cmpsq = plain(0xa7).w();
    Stosb = plain(0xaa); Stosw = plain(0x66_ab); Stosd = plain(0xab); Stosq = plain(0xab).w();
    Lodsb = plain(0xac); Lodsw = plain(0x66_ad); Lodsd = plain(0xad); Lodsq = plain(0xad).w();
    Scasb = plain(0xae); Scasw = plain(0x66_af); Scasd = plain(0xaf); Scasq = plain(0xaf).w();
    Insb = plain(0x6c); Insw = plain(0x66_6d); Insd = plain(0x6d);
    Outsb = plain(0x6e); Outsw = plain(0x66_6f); Outsd = plain(0x6f);
    In = op(0xe5, &[ACCUMULATOR, I8]).sizes(ANY ^ QWORD).or(op(0xed, &[ACCUMULATOR, DX]).sizes(ANY ^ QWORD));
    Out = op(0xe7, &[I8, ACCUMULATOR]).sizes(ANY ^ QWORD).or(op(0xef, &[DX, ACCUMULATOR]).sizes(ANY ^ QWORD));

    // Atomics, ordering and caches
    Xadd = op(0x0f_c1, &[RM, R]).sizes(ANY).lockable();
    Cmpxchg = op(0x0f_b1, &[RM, R]).sizes(ANY).lockable();
    Cmpxchg8b = group(0x0f_c7, 1, &[M64]).lockable();
    Cmpxchg16b = group(0x0f_c7, 1, &[M128]).w().lockable();
    Lfence = plain(0x0f_ae_e8); Mfence = plain(0x0f_ae_f0); Sfence = plain(0x0f_ae_f8);
    Pause = plain(0xf3_90); Serialize = plain(0x0f_01_e8);
    Prefetchnta = group(0x0f_18, 0, &[MEMORY]); Prefetcht0 = group(0x0f_18, 1, &[MEMORY]);
    Prefetcht1 = group(0x0f_18, 2, &[MEMORY]); Prefetcht2 = group(0x0f_18, 3, &[MEMORY]);
    Prefetch = group(0x0f_0d, 0, &[MEMORY]); Prefetchw = group(0x0f_0d, 1, &[MEMORY]);
    Clflush = group(0x0f_ae, 7, &[MEMORY]); Clflushopt = group(0x66_0f_ae, 7, &[MEMORY]);
    Clwb = group(0x66_0f_ae, 6, &[MEMORY]);

    // The processor and its state
    Cpuid = plain(0x0f_a2); Xgetbv = plain(0x0f_01_d0);
    Rdtsc = plain(0x0f_31); Rdtscp = plain(0x0f_01_f9); Rdpmc = plain(0x0f_33);
    Rdmsr = plain(0x0f_32); Wrmsr = plain(0x0f_30); Rdpkru = plain(0x0f_01_ee); Wrpkru = plain(0x0f_01_ef);
    Xsetbv = plain(0x0f_01_d1); Swapgs = plain(0x0f_01_f8); Sysretq = plain(0x0f_07).w(); Sysenter = plain(0x0f_34);
    Monitor = plain(0x0f_01_c8); Mwait = plain(0x0f_01_c9); Clac = plain(0x0f_01_ca); Stac = plain(0x0f_01_cb);
    Vmcall = plain(0x0f_01_c1); Vmmcall = plain(0x0f_01_d9); Wbinvd = plain(0x0f_09); Clts = plain(0x0f_06);
    Sgdt = group(0x0f_01, 0, &[MEMORY]); Sidt = group(0x0f_01, 1, &[MEMORY]);
    Lgdt = group(0x0f_01, 2, &[MEMORY]); Lidt = group(0x0f_01, 3, &[MEMORY]);
    Lldt = group(0x0f_00, 2, &[RM16]); Ltr = group(0x0f_00, 3, &[RM16]); Invlpg = group(0x0f_01, 7, &[MEMORY]);
    Lsl = op(0x0f_03, &[R, R.rm()]).sizes(WORD | DWORD);
    Rdsspq = group(0xf3_0f_1e, 1, &[R64.rm()]).w(); Incsspq = group(0xf3_0f_ae, 5, &[R64.rm()]).w();
    Tpause = group(0x66_0f_ae, 6, &[R32.rm()]); Umwait = group(0xf2_0f_ae, 6, &[R32.rm()]);
    Umonitor = group(0xf3_0f_ae, 6, &[R64.rm()]); Cldemote = group(0x0f_1c, 0, &[MEMORY]);
    Rdpid = group(0xf3_0f_c7, 7, &[R64.rm()]);
    Rdrand = group(0x0f_c7, 6, &[R.rm()]).sizes(WIDE).suffix("");
    Rdseed = group(0x0f_c7, 7, &[R.rm()]).sizes(WIDE).suffix("");
    Rdfsbase = group(0xf3_0f_ae, 0, &[R.rm()]).sizes(LONG).suffix("");
    Rdgsbase = group(0xf3_0f_ae, 1, &[R.rm()]).sizes(LONG).suffix("");
    Wrfsbase = group(0xf3_0f_ae, 2, &[R.rm()]).sizes(LONG).suffix("");
    Wrgsbase = group(0xf3_0f_ae, 3, &[R.rm()]).sizes(LONG).suffix("");
    Fxsave = group(0x0f_ae, 0, &[MEMORY]); Fxsave64 = group(0x0f_ae, 0, &[MEMORY]).w();
    Fxrstor = group(0x0f_ae, 1, &[MEMORY]); Fxrstor64 = group(0x0f_ae, 1, &[MEMORY]).w();
    Xsave = group(0x0f_ae, 4, &[MEMORY]); Xsave64 = group(0x0f_ae, 4, &[MEMORY]).w();
    Xrstor = group(0x0f_ae, 5, &[MEMORY]); Xrstor64 = group(0x0f_ae, 5, &[MEMORY]).w();
    Xsaveopt = group(0x0f_ae, 6, &[MEMORY]); Xsaveopt64 = group(0x0f_ae, 6, &[MEMORY]).w();
    Xsavec = group(0x0f_c7, 4, &[MEMORY]); Xsavec64 = group(0x0f_c7, 4, &[MEMORY]).w();
    Ldmxcsr / Vldmxcsr = group(0x0f_ae, 2, &[M32]), vex;
    Stmxcsr / Vstmxcsr = group(0x0f_ae, 3, &[M32]), vex;
    Emms = plain(0x0f_77); Vzeroupper = plain(0x0f_77).vex(); Vzeroall = plain(0x0f_77).vex_256();

    // x87 moves
    Fld = group(0xdb, 5, &[M80]).suffix("t").or(group(0xd9, 0, &[ST])).or(real(0xd9, 0));
    Fst = group(0xdd, 2, &[ST]).or(real(0xd9, 2));
    Fstp = group(0xdb, 7, &[M80]).suffix("t").or(group(0xdd, 3, &[ST])).or(real(0xd9, 3));
    Fild = integer(0xdb, 0).or(group(0xdf, 5, &[M64]).suffix("ll"));
    Fist = integer(0xdb, 2);
    Fistp = integer(0xdb, 3).or(group(0xdf, 7, &[M64]).suffix("ll"));
    Fisttp = integer(0xdb, 1).or(group(0xdd, 1, &[M64]).suffix("ll"));
    Fbld = group(0xdf, 4, &[M80]); Fbstp = group(0xdf, 6, &[M80]);
    Fxch = on_stack(0xd9, 1); Ffree = group(0xdd, 0, &[ST]); Ffreep = group(0xdf, 0, &[ST]);
    Fcmovb = group(0xda, 0, &[ST0, ST]); Fcmovnb = group(0xdb, 0, &[ST0, ST]);
    Fcmove = group(0xda, 1, &[ST0, ST]); Fcmovne = group(0xdb, 1, &[ST0, ST]);
    Fcmovbe = group(0xda, 2, &[ST0, ST]); Fcmovnbe = group(0xdb, 2, &[ST0, ST]);
    Fcmovu = group(0xda, 3, &[ST0, ST]); Fcmovnu = group(0xdb, 3, &[ST0, ST]);
    Fld1 = plain(0xd9_e8); Fldl2t = plain(0xd9_e9); Fldl2e = plain(0xd9_ea); Fldpi = plain(0xd9_eb);
    Fldlg2 = plain(0xd9_ec); Fldln2 = plain(0xd9_ed); Fldz = plain(0xd9_ee);

    // x87 arithmetic
    Fadd = x87_arithmetic(0); Faddp = x87_popping(0); Fiadd = integer(0xda, 0);
    Fmul = x87_arithmetic(1); Fmulp = x87_popping(1); Fimul = integer(0xda, 1);
    Fsub = x87_arithmetic(4); Fsubp = x87_popping(4); Fisub = integer(0xda, 4);
    Fsubr = x87_arithmetic(5); Fsubrp = x87_popping(5); Fisubr = integer(0xda, 5);
    Fdiv = x87_arithmetic(6); Fdivp = x87_popping(6); Fidiv = integer(0xda, 6);
    Fdivr = x87_arithmetic(7); Fdivrp = x87_popping(7); Fidivr = integer(0xda, 7);
    Fcom = on_stack(0xd8, 2).or(real(0xd8, 2)); Fcomp = on_stack(0xd8, 3).or(real(0xd8, 3)); Fcompp = plain(0xde_d9);
    Fucom = on_stack(0xdd, 4); Fucomp = on_stack(0xdd, 5); Fucompp = plain(0xda_e9);
    Fcomi = with_top(0xdb, 6); Fcomip = with_top(0xdf, 6); Fucomi = with_top(0xdb, 5); Fucomip = with_top(0xdf, 5);
    Ficom = integer(0xda, 2); Ficomp = integer(0xda, 3); Ftst = plain(0xd9_e4); Fxam = plain(0xd9_e5);
    Fchs = plain(0xd9_e0); Fabs = plain(0xd9_e1); Fsqrt = plain(0xd9_fa); Frndint = plain(0xd9_fc);
    Fprem = plain(0xd9_f8); Fprem1 = plain(0xd9_f5); Fscale = plain(0xd9_fd); Fxtract = plain(0xd9_f4);
    F2xm1 = plain(0xd9_f0); Fyl2x = plain(0xd9_f1); Fyl2xp1 = plain(0xd9_f9);
    Fsin = plain(0xd9_fe); Fcos = plain(0xd9_ff); Fsincos = plain(0xd9_fb);
    Fptan = plain(0xd9_f2); Fpatan = plain(0xd9_f3);

    // x87 control
    Fwait = plain(0x9b); Fnop = plain(0xd9_d0); Fdecstp = plain(0xd9_f6); Fincstp = plain(0xd9_f7);
    Fldcw = group(0xd9, 5, &[M16]); Fldenv = group(0xd9, 4, &[MEMORY]); Frstor = group(0xdd, 4, &[MEMORY]);
    Fninit / Finit = plain(0xdb_e3), waiting;
    Fnclex / Fclex = plain(0xdb_e2), waiting;
    Fnstcw / Fstcw = group(0xd9, 7, &[M16]), waiting;
    Fnstsw / Fstsw = op(0xdf_e0, &[AX]).or(plain(0xdf_e0)).or(group(0xdd, 7, &[M16])), waiting;
    Fnstenv / Fstenv = group(0xd9, 6, &[MEMORY]), waiting;
    Fnsave / Fsave = group(0xdd, 6, &[MEMORY]), waiting;

    // Vector moves
    Movups / Vmovups = vector_move(0x0f_10, 0x0f_11), wide;
    Movupd / Vmovupd = vector_move(0x66_0f_10, 0x66_0f_11), wide;
    Movaps / Vmovaps = vector_move(0x0f_28, 0x0f_29), wide;
    Movapd / Vmovapd = vector_move(0x66_0f_28, 0x66_0f_29), wide;
    Movdqa / Vmovdqa = vector_move(0x66_0f_6f, 0x66_0f_7f), wide;
    Movdqu / Vmovdqu = vector_move(0xf3_0f_6f, 0xf3_0f_7f), wide;
    Movss = scalar_move(0xf3_0f_10, M32); Vmovss = vex_scalar_move(0xf3_0f_10, M32);
    Movsd = scalar_move(0xf2_0f_10, M64).or(plain(0xa5)); Vmovsd = vex_scalar_move(0xf2_0f_10, M64);
    Movd / Vmovd = transfer(RM32).or(transfer(R64.rm()).w()), vex;
    Movq / Vmovq = double(0xf3_0f_7e).or(op(0x66_0f_d6, &[M64, X])).or(transfer(R64.rm()).w()), vex;
    Movlps = half_move(0x0f_12); Vmovlps = vex_half_move(0x0f_12);
    Movlpd = half_move(0x66_0f_12); Vmovlpd = vex_half_move(0x66_0f_12);
    Movhps = half_move(0x0f_16); Vmovhps = vex_half_move(0x0f_16);
    Movhpd = half_move(0x66_0f_16); Vmovhpd = vex_half_move(0x66_0f_16);
    Movhlps / Vmovhlps = op(0x0f_12, &[X, X.rm()]), split;
    Movlhps / Vmovlhps = op(0x0f_16, &[X, X.rm()]), split;
    Movsldup / Vmovsldup = sse(0xf3_0f_12), wide;
    Movshdup / Vmovshdup = sse(0xf3_0f_16), wide;
    Movddup = double(0xf2_0f_12); Vmovddup = double(0xf2_0f_12).vex().or(op(0xf2_0f_12, &[Y, YM]).vex_256());
    Movntps / Vmovntps = op(0x0f_2b, &[M128, X]), wide;
    Movntpd / Vmovntpd = op(0x66_0f_2b, &[M128, X]), wide;
    Movntdq / Vmovntdq = op(0x66_0f_e7, &[M128, X]), wide;
    Movntdqa / Vmovntdqa = op(0x66_0f_38_2a, &[X, M128]), wide;
    Lddqu / Vlddqu = op(0xf2_0f_f0, &[X, M128]), wide;
    Maskmovdqu / Vmaskmovdqu = op(0x66_0f_f7, &[X, X.rm()]), vex;
    Movmskps / Vmovmskps = op(0x0f_50, &[R32_64, X.rm()]), wide;
    Movmskpd / Vmovmskpd = op(0x66_0f_50, &[R32_64, X.rm()]), wide;
    Pmovmskb / Vpmovmskb = op(0x66_0f_d7, &[R32_64, X.rm()]), wide;
    Vmaskmovps = masked_move(0x66_0f_38_2c); Vmaskmovpd = masked_move(0x66_0f_38_2d);
    Vpmaskmovd = masked_move(0x66_0f_38_8c); Vpmaskmovq = masked_move(0x66_0f_38_8c).w();

    // Floating-point arithmetic
    Addps / Vaddps = sse(0x0f_58), split_wide;          Addss / Vaddss = single(0xf3_0f_58), split;
    Addpd / Vaddpd = sse(0x66_0f_58), split_wide;       Addsd / Vaddsd = double(0xf2_0f_58), split;
    Mulps / Vmulps = sse(0x0f_59), split_wide;          Mulss / Vmulss = single(0xf3_0f_59), split;
    Mulpd / Vmulpd = sse(0x66_0f_59), split_wide;       Mulsd / Vmulsd = double(0xf2_0f_59), split;
    Subps / Vsubps = sse(0x0f_5c), split_wide;          Subss / Vsubss = single(0xf3_0f_5c), split;
    Subpd / Vsubpd = sse(0x66_0f_5c), split_wide;       Subsd / Vsubsd = double(0xf2_0f_5c), split;
    Minps / Vminps = sse(0x0f_5d), split_wide;          Minss / Vminss = single(0xf3_0f_5d), split;
    Minpd / Vminpd = sse(0x66_0f_5d), split_wide;       Minsd / Vminsd = double(0xf2_0f_5d), split;
    Divps / Vdivps = sse(0x0f_5e), split_wide;          Divss / Vdivss = single(0xf3_0f_5e), split;
    Divpd / Vdivpd = sse(0x66_0f_5e), split_wide;       Divsd / Vdivsd = double(0xf2_0f_5e), split;
    Maxps / Vmaxps = sse(0x0f_5f), split_wide;          Maxss / Vmaxss = single(0xf3_0f_5f), split;
    Maxpd / Vmaxpd = sse(0x66_0f_5f), split_wide;       Maxsd / Vmaxsd = double(0xf2_0f_5f), split;
    Sqrtps / Vsqrtps = sse(0x0f_51), wide;              Sqrtss / Vsqrtss = single(0xf3_0f_51), split;
    Sqrtpd / Vsqrtpd = sse(0x66_0f_51), wide;           Sqrtsd / Vsqrtsd = double(0xf2_0f_51), split;
    Rsqrtps / Vrsqrtps = sse(0x0f_52), wide;            Rsqrtss / Vrsqrtss = single(0xf3_0f_52), split;
    Rcpps / Vrcpps = sse(0x0f_53), wide;                Rcpss / Vrcpss = single(0xf3_0f_53), split;
    Andps / Vandps = sse(0x0f_54), split_wide;          Andpd / Vandpd = sse(0x66_0f_54), split_wide;
    Andnps / Vandnps = sse(0x0f_55), split_wide;        Andnpd / Vandnpd = sse(0x66_0f_55), split_wide;
    Orps / Vorps = sse(0x0f_56), split_wide;            Orpd / Vorpd = sse(0x66_0f_56), split_wide;
    Xorps / Vxorps = sse(0x0f_57), split_wide;          Xorpd / Vxorpd = sse(0x66_0f_57), split_wide;
    Haddps / Vhaddps = sse(0xf2_0f_7c), split_wide;     Haddpd / Vhaddpd = sse(0x66_0f_7c), split_wide;
    Hsubps / Vhsubps = sse(0xf2_0f_7d), split_wide;     Hsubpd / Vhsubpd = sse(0x66_0f_7d), split_wide;
    Addsubps / Vaddsubps = sse(0xf2_0f_d0), split_wide; Addsubpd / Vaddsubpd = sse(0x66_0f_d0), split_wide;
    Ucomiss / Vucomiss = single(0x0f_2e), vex;          Ucomisd / Vucomisd = double(0x66_0f_2e), vex;
    Comiss / Vcomiss = single(0x0f_2f), vex;            Comisd / Vcomisd = double(0x66_0f_2f), vex;
    Cmpps / Vcmpps = sse_with_byte(0x0f_c2), split_wide;
    Cmppd / Vcmppd = sse_with_byte(0x66_0f_c2), split_wide;
    Cmpss / Vcmpss = op(0xf3_0f_c2, &[X, XM32, I8]), split;
    Cmpsd = op(0xf2_0f_c2, &[X, XM64, I8]).or(plain(0xa7)); Vcmpsd = op(0xf2_0f_c2, &[X, XM64, I8]).split();
    Roundps / Vroundps = sse_with_byte(0x66_0f_3a_08), wide;
    Roundpd / Vroundpd = sse_with_byte(0x66_0f_3a_09), wide;
    Roundss / Vroundss = op(0x66_0f_3a_0a, &[X, XM32, I8]), split;
    Roundsd / Vroundsd = op(0x66_0f_3a_0b, &[X, XM64, I8]), split;
    Dpps / Vdpps = sse_with_byte(0x66_0f_3a_40), split_wide;
    Dppd / Vdppd = sse_with_byte(0x66_0f_3a_41), split;
    Vtestps = sse(0x66_0f_38_0e).wide(); Vtestpd = sse(0x66_0f_38_0f).wide();

    // Conversions
    Cvtsi2ss / Vcvtsi2ss = op(0xf3_0f_2a, &[X, RM]).sizes(LONG), split;
    Cvtsi2sd / Vcvtsi2sd = op(0xf2_0f_2a, &[X, RM]).sizes(LONG), split;
    Cvttss2si / Vcvttss2si = op(0xf3_0f_2c, &[R, XM32]).sizes(LONG), vex;
    Cvttsd2si / Vcvttsd2si = op(0xf2_0f_2c, &[R, XM64]).sizes(LONG), vex;
    Cvtss2si / Vcvtss2si = op(0xf3_0f_2d, &[R, XM32]).sizes(LONG), vex;
    Cvtsd2si / Vcvtsd2si = op(0xf2_0f_2d, &[R, XM64]).sizes(LONG), vex;
    Cvtss2sd / Vcvtss2sd = single(0xf3_0f_5a), split;   Cvtsd2ss / Vcvtsd2ss = double(0xf2_0f_5a), split;
    Cvtps2pd / Vcvtps2pd = double(0x0f_5a), wide;       Cvtdq2pd / Vcvtdq2pd = double(0xf3_0f_e6), wide;
    Cvtps2dq / Vcvtps2dq = sse(0x66_0f_5b), wide;       Cvttps2dq / Vcvttps2dq = sse(0xf3_0f_5b), wide;
    Cvtdq2ps / Vcvtdq2ps = sse(0x0f_5b), wide;
    Cvtpd2ps = sse(0x66_0f_5a); Vcvtpd2ps = vex_narrowing(0x66_0f_5a);
    Cvtpd2dq = sse(0xf2_0f_e6); Vcvtpd2dq = vex_narrowing(0xf2_0f_e6);
    Cvttpd2dq = sse(0x66_0f_e6); Vcvttpd2dq = vex_narrowing(0x66_0f_e6);
    Vcvtph2ps = double(0x66_0f_38_13).wide(); Vcvtps2ph = op(0x66_0f_3a_1d, &[XM64, X, I8]).wide();
    Pmovsxbw / Vpmovsxbw = double(0x66_0f_38_20), wide; Pmovzxbw / Vpmovzxbw = double(0x66_0f_38_30), wide;
    Pmovsxbd / Vpmovsxbd = single(0x66_0f_38_21), wide; Pmovzxbd / Vpmovzxbd = single(0x66_0f_38_31), wide;
    Pmovsxwd / Vpmovsxwd = double(0x66_0f_38_23), wide; Pmovzxwd / Vpmovzxwd = double(0x66_0f_38_33), wide;
    Pmovsxwq / Vpmovsxwq = single(0x66_0f_38_24), wide; Pmovzxwq / Vpmovzxwq = single(0x66_0f_38_34), wide;
    Pmovsxdq / Vpmovsxdq = double(0x66_0f_38_25), wide; Pmovzxdq / Vpmovzxdq = double(0x66_0f_38_35), wide;
    Pmovsxbq / Vpmovsxbq = op(0x66_0f_38_22, &[X, XM16]), wide;
    Pmovzxbq / Vpmovzxbq = op(0x66_0f_38_32, &[X, XM16]), wide;
    Packsswb / Vpacksswb = sse(0x66_0f_63), split_wide; Packuswb / Vpackuswb = sse(0x66_0f_67), split_wide;
    Packssdw / Vpackssdw = sse(0x66_0f_6b), split_wide; Packusdw / Vpackusdw = sse(0x66_0f_38_2b), split_wide;

    // Integer lanes
    Paddb / Vpaddb = sse(0x66_0f_fc), split_wide;           Psubb / Vpsubb = sse(0x66_0f_f8), split_wide;
    Paddw / Vpaddw = sse(0x66_0f_fd), split_wide;           Psubw / Vpsubw = sse(0x66_0f_f9), split_wide;
    Paddd / Vpaddd = sse(0x66_0f_fe), split_wide;           Psubd / Vpsubd = sse(0x66_0f_fa), split_wide;
    Paddq / Vpaddq = sse(0x66_0f_d4), split_wide;           Psubq / Vpsubq = sse(0x66_0f_fb), split_wide;
    Paddsb / Vpaddsb = sse(0x66_0f_ec), split_wide;         Psubsb / Vpsubsb = sse(0x66_0f_e8), split_wide;
    Paddsw / Vpaddsw = sse(0x66_0f_ed), split_wide;         Psubsw / Vpsubsw = sse(0x66_0f_e9), split_wide;
    Paddusb / Vpaddusb = sse(0x66_0f_dc), split_wide;       Psubusb / Vpsubusb = sse(0x66_0f_d8), split_wide;
    Paddusw / Vpaddusw = sse(0x66_0f_dd), split_wide;       Psubusw / Vpsubusw = sse(0x66_0f_d9), split_wide;
    Phaddw / Vphaddw = sse(0x66_0f_38_01), split_wide;      Phsubw / Vphsubw = sse(0x66_0f_38_05), split_wide;
    Phaddd / Vphaddd = sse(0x66_0f_38_02), split_wide;      Phsubd / Vphsubd = sse(0x66_0f_38_06), split_wide;
    Phaddsw / Vphaddsw = sse(0x66_0f_38_03), split_wide;    Phsubsw / Vphsubsw = sse(0x66_0f_38_07), split_wide;
    Pmullw / Vpmullw = sse(0x66_0f_d5), split_wide;         Pmulld / Vpmulld = sse(0x66_0f_38_40), split_wide;
    Pmulhw / Vpmulhw = sse(0x66_0f_e5), split_wide;         Pmulhuw / Vpmulhuw = sse(0x66_0f_e4), split_wide;
    Pmuldq / Vpmuldq = sse(0x66_0f_38_28), split_wide;      Pmuludq / Vpmuludq = sse(0x66_0f_f4), split_wide;
    Pmaddwd / Vpmaddwd = sse(0x66_0f_f5), split_wide;       Pmaddubsw / Vpmaddubsw = sse(0x66_0f_38_04), split_wide;
    Pmulhrsw / Vpmulhrsw = sse(0x66_0f_38_0b), split_wide;  Psadbw / Vpsadbw = sse(0x66_0f_f6), split_wide;
    Pavgb / Vpavgb = sse(0x66_0f_e0), split_wide;           Pavgw / Vpavgw = sse(0x66_0f_e3), split_wide;
    Pminsb / Vpminsb = sse(0x66_0f_38_38), split_wide;      Pmaxsb / Vpmaxsb = sse(0x66_0f_38_3c), split_wide;
    Pminsw / Vpminsw = sse(0x66_0f_ea), split_wide;         Pmaxsw / Vpmaxsw = sse(0x66_0f_ee), split_wide;
    Pminsd / Vpminsd = sse(0x66_0f_38_39), split_wide;      Pmaxsd / Vpmaxsd = sse(0x66_0f_38_3d), split_wide;
    Pminub / Vpminub = sse(0x66_0f_da), split_wide;         Pmaxub / Vpmaxub = sse(0x66_0f_de), split_wide;
    Pminuw / Vpminuw = sse(0x66_0f_38_3a), split_wide;      Pmaxuw / Vpmaxuw = sse(0x66_0f_38_3e), split_wide;
    Pminud / Vpminud = sse(0x66_0f_38_3b), split_wide;      Pmaxud / Vpmaxud = sse(0x66_0f_38_3f), split_wide;
    Pabsb / Vpabsb = sse(0x66_0f_38_1c), wide;              Psignb / Vpsignb = sse(0x66_0f_38_08), split_wide;
    Pabsw / Vpabsw = sse(0x66_0f_38_1d), wide;              Psignw / Vpsignw = sse(0x66_0f_38_09), split_wide;
    Pabsd / Vpabsd = sse(0x66_0f_38_1e), wide;              Psignd / Vpsignd = sse(0x66_0f_38_0a), split_wide;
    Pcmpeqb / Vpcmpeqb = sse(0x66_0f_74), split_wide;       Pcmpgtb / Vpcmpgtb = sse(0x66_0f_64), split_wide;
    Pcmpeqw / Vpcmpeqw = sse(0x66_0f_75), split_wide;       Pcmpgtw / Vpcmpgtw = sse(0x66_0f_65), split_wide;
    Pcmpeqd / Vpcmpeqd = sse(0x66_0f_76), split_wide;       Pcmpgtd / Vpcmpgtd = sse(0x66_0f_66), split_wide;
    Pcmpeqq / Vpcmpeqq = sse(0x66_0f_38_29), split_wide;    Pcmpgtq / Vpcmpgtq = sse(0x66_0f_38_37), split_wide;
    Pand / Vpand = sse(0x66_0f_db), split_wide;             Pandn / Vpandn = sse(0x66_0f_df), split_wide;
    Por / Vpor = sse(0x66_0f_eb), split_wide;               Pxor / Vpxor = sse(0x66_0f_ef), split_wide;
    Ptest / Vptest = sse(0x66_0f_38_17), wide;              Phminposuw / Vphminposuw = sse(0x66_0f_38_41), vex;
    Mpsadbw / Vmpsadbw = sse_with_byte(0x66_0f_3a_42), split_wide;
    Pcmpestrm / Vpcmpestrm = sse_with_byte(0x66_0f_3a_60), vex;
    Pcmpestri / Vpcmpestri = sse_with_byte(0x66_0f_3a_61), vex;
    Pcmpistrm / Vpcmpistrm = sse_with_byte(0x66_0f_3a_62), vex;
    Pcmpistri / Vpcmpistri = sse_with_byte(0x66_0f_3a_63), vex;

    // Shifts of lanes
    Psrlw / Vpsrlw = vector_shift(0x66_0f_d1, 0x66_0f_71, 2), split_shift;
    Psrld / Vpsrld = vector_shift(0x66_0f_d2, 0x66_0f_72, 2), split_shift;
    Psrlq / Vpsrlq = vector_shift(0x66_0f_d3, 0x66_0f_73, 2), split_shift;
    Psraw / Vpsraw = vector_shift(0x66_0f_e1, 0x66_0f_71, 4), split_shift;
    Psrad / Vpsrad = vector_shift(0x66_0f_e2, 0x66_0f_72, 4), split_shift;
    Psllw / Vpsllw = vector_shift(0x66_0f_f1, 0x66_0f_71, 6), split_shift;
    Pslld / Vpslld = vector_shift(0x66_0f_f2, 0x66_0f_72, 6), split_shift;
    Psllq / Vpsllq = vector_shift(0x66_0f_f3, 0x66_0f_73, 6), split_shift;
    Psrldq / Vpsrldq = group(0x66_0f_73, 3, &[X.rm(), I8]), split_shift;
    Pslldq / Vpslldq = group(0x66_0f_73, 7, &[X.rm(), I8]), split_shift;
    Vpsrlvd = avx(0x66_0f_38_45); Vpsrlvq = avx(0x66_0f_38_45).w(); Vpsravd = avx(0x66_0f_38_46);
    Vpsllvd = avx(0x66_0f_38_47); Vpsllvq = avx(0x66_0f_38_47).w();

    // Shuffles and blends
    Unpcklps / Vunpcklps = sse(0x0f_14), split_wide;        Unpckhps / Vunpckhps = sse(0x0f_15), split_wide;
    Unpcklpd / Vunpcklpd = sse(0x66_0f_14), split_wide;     Unpckhpd / Vunpckhpd = sse(0x66_0f_15), split_wide;
    Punpcklbw / Vpunpcklbw = sse(0x66_0f_60), split_wide;   Punpckhbw / Vpunpckhbw = sse(0x66_0f_68), split_wide;
    Punpcklwd / Vpunpcklwd = sse(0x66_0f_61), split_wide;   Punpckhwd / Vpunpckhwd = sse(0x66_0f_69), split_wide;
    Punpckldq / Vpunpckldq = sse(0x66_0f_62), split_wide;   Punpckhdq / Vpunpckhdq = sse(0x66_0f_6a), split_wide;
    Punpcklqdq / Vpunpcklqdq = sse(0x66_0f_6c), split_wide; Punpckhqdq / Vpunpckhqdq = sse(0x66_0f_6d), split_wide;
    Pshuflw / Vpshuflw = sse_with_byte(0xf2_0f_70), wide;   Pshufhw / Vpshufhw = sse_with_byte(0xf3_0f_70), wide;
    Pshufd / Vpshufd = sse_with_byte(0x66_0f_70), wide;     Pshufb / Vpshufb = sse(0x66_0f_38_00), split_wide;
    Shufps / Vshufps = sse_with_byte(0x0f_c6), split_wide;  Shufpd / Vshufpd = sse_with_byte(0x66_0f_c6), split_wide;
    Blendps / Vblendps = sse_with_byte(0x66_0f_3a_0c), split_wide;
    Blendpd / Vblendpd = sse_with_byte(0x66_0f_3a_0d), split_wide;
    Pblendw / Vpblendw = sse_with_byte(0x66_0f_3a_0e), split_wide;
    Palignr / Vpalignr = sse_with_byte(0x66_0f_3a_0f), split_wide;
    Vpblendd = sse_with_byte(0x66_0f_3a_02).split_wide();
    Pblendvb = sse(0x66_0f_38_10); Vpblendvb = vex_blend(0x66_0f_3a_4c);
    Blendvps = sse(0x66_0f_38_14); Vblendvps = vex_blend(0x66_0f_3a_4a);
    Blendvpd = sse(0x66_0f_38_15); Vblendvpd = vex_blend(0x66_0f_3a_4b);
    Vpermilps = avx(0x66_0f_38_0c).or(sse_with_byte(0x66_0f_3a_04).wide());
    Vpermilpd = avx(0x66_0f_38_0d).or(sse_with_byte(0x66_0f_3a_05).wide());
    Vpermps = op(0x66_0f_38_16, &[Y, Y.vvvv(), YM]).vex_256();
    Vpermd = op(0x66_0f_38_36, &[Y, Y.vvvv(), YM]).vex_256();
    Vpermq = op(0x66_0f_3a_00, &[Y, YM, I8]).vex_256().w();
    Vpermpd = op(0x66_0f_3a_01, &[Y, YM, I8]).vex_256().w();
    Vperm2f128 = op(0x66_0f_3a_06, &[Y, Y.vvvv(), YM, I8]).vex_256();
    Vperm2i128 = op(0x66_0f_3a_46, &[Y, Y.vvvv(), YM, I8]).vex_256();
    Vpbroadcastb = op(0x66_0f_38_78, &[X, X.or(M8)]).broadcast();
    Vpbroadcastw = op(0x66_0f_38_79, &[X, XM16]).broadcast();
    Vpbroadcastd = single(0x66_0f_38_58).broadcast(); Vpbroadcastq = double(0x66_0f_38_59).broadcast();
    Vbroadcastss = single(0x66_0f_38_18).broadcast(); Vbroadcastsd = op(0x66_0f_38_19, &[Y, XM64]).vex_256();
    Vbroadcastf128 = op(0x66_0f_38_1a, &[Y, M128]).vex_256(); Vbroadcasti128 = op(0x66_0f_38_5a, &[Y, M128]).vex_256();

    // Single lanes
    Pextrb / Vpextrb = op(0x66_0f_3a_14, &[R32_64.or(M8), X, I8]), vex;
    Pextrw / Vpextrw = op(0x66_0f_c5, &[R32_64, X.rm(), I8]).or(op(0x66_0f_3a_15, &[M16, X, I8])), vex;
    Pextrd / Vpextrd = op(0x66_0f_3a_16, &[RM32, X, I8]), vex;
    Pextrq / Vpextrq = op(0x66_0f_3a_16, &[RM64, X, I8]).w(), vex;
    Extractps / Vextractps = op(0x66_0f_3a_17, &[R32_64.or(M32), X, I8]), vex;
    Pinsrb / Vpinsrb = op(0x66_0f_3a_20, &[X, R32_64.or(M8), I8]), split;
    Pinsrw / Vpinsrw = op(0x66_0f_c4, &[X, R32_64.or(M16), I8]), split;
    Pinsrd / Vpinsrd = op(0x66_0f_3a_22, &[X, RM32, I8]), split;
    Pinsrq / Vpinsrq = op(0x66_0f_3a_22, &[X, RM64, I8]).w(), split;
    Insertps / Vinsertps = op(0x66_0f_3a_21, &[X, XM32, I8]), split;
    Vextractf128 = op(0x66_0f_3a_19, &[XM, Y, I8]).vex_256(); Vextracti128 = op(0x66_0f_3a_39, &[XM, Y, I8]).vex_256();
    Vinsertf128 = op(0x66_0f_3a_18, &[Y, Y.vvvv(), XM, I8]).vex_256();
    Vinserti128 = op(0x66_0f_3a_38, &[Y, Y.vvvv(), XM, I8]).vex_256();

    // Cryptography
    Aesenc / Vaesenc = sse(0x66_0f_38_dc), split_wide; Aesenclast / Vaesenclast = sse(0x66_0f_38_dd), split_wide;
    Aesdec / Vaesdec = sse(0x66_0f_38_de), split_wide; Aesdeclast / Vaesdeclast = sse(0x66_0f_38_df), split_wide;
    Aesimc / Vaesimc = sse(0x66_0f_38_db), vex;
    Aeskeygenassist / Vaeskeygenassist = sse_with_byte(0x66_0f_3a_df), vex;
    Pclmulqdq / Vpclmulqdq = sse_with_byte(0x66_0f_3a_44), split_wide;
    Sha1rnds4 = sse_with_byte(0x0f_3a_cc); Sha1nexte = sse(0x0f_38_c8);
    Sha1msg1 = sse(0x0f_38_c9); Sha1msg2 = sse(0x0f_38_ca);
    Sha256rnds2 = sse(0x0f_38_cb); Sha256msg1 = sse(0x0f_38_cc); Sha256msg2 = sse(0x0f_38_cd);

    // Fused multiply-add. AMD's form has four operands.
    Vfmaddps = vex_blend(0x66_0f_3a_68); Vfmaddpd = vex_blend(0x66_0f_3a_69);
    Vfmaddss = op(0x66_0f_3a_6a, &[X, X.vvvv(), XM32, X.in_immediate()]).vex();
    Vfmaddsd = op(0x66_0f_3a_6b, &[X, X.vvvv(), XM64, X.in_immediate()]).vex();
    Vfmaddsub132ps / Vfmaddsub132pd = avx(0x66_0f_38_96), w;
    Vfmaddsub213ps / Vfmaddsub213pd = avx(0x66_0f_38_a6), w;
    Vfmaddsub231ps / Vfmaddsub231pd = avx(0x66_0f_38_b6), w;
    Vfmsubadd132ps / Vfmsubadd132pd = avx(0x66_0f_38_97), w;
    Vfmsubadd213ps / Vfmsubadd213pd = avx(0x66_0f_38_a7), w;
    Vfmsubadd231ps / Vfmsubadd231pd = avx(0x66_0f_38_b7), w;
    Vfmadd132ps / Vfmadd132pd = avx(0x66_0f_38_98), w;
    Vfmadd132ss = fused_single(0x66_0f_38_99); Vfmadd132sd = fused_double(0x66_0f_38_99);
    Vfmadd213ps / Vfmadd213pd = avx(0x66_0f_38_a8), w;
    Vfmadd213ss = fused_single(0x66_0f_38_a9); Vfmadd213sd = fused_double(0x66_0f_38_a9);
    Vfmadd231ps / Vfmadd231pd = avx(0x66_0f_38_b8), w;
    Vfmadd231ss = fused_single(0x66_0f_38_b9); Vfmadd231sd = fused_double(0x66_0f_38_b9);
    Vfmsub132ps / Vfmsub132pd = avx(0x66_0f_38_9a), w;
    Vfmsub132ss = fused_single(0x66_0f_38_9b); Vfmsub132sd = fused_double(0x66_0f_38_9b);
    Vfmsub213ps / Vfmsub213pd = avx(0x66_0f_38_aa), w;
    Vfmsub213ss = fused_single(0x66_0f_38_ab); Vfmsub213sd = fused_double(0x66_0f_38_ab);
    Vfmsub231ps / Vfmsub231pd = avx(0x66_0f_38_ba), w;
    Vfmsub231ss = fused_single(0x66_0f_38_bb); Vfmsub231sd = fused_double(0x66_0f_38_bb);
    Vfnmadd132ps / Vfnmadd132pd = avx(0x66_0f_38_9c), w;
    Vfnmadd132ss = fused_single(0x66_0f_38_9d); Vfnmadd132sd = fused_double(0x66_0f_38_9d);
    Vfnmadd213ps / Vfnmadd213pd = avx(0x66_0f_38_ac), w;
    Vfnmadd213ss = fused_single(0x66_0f_38_ad); Vfnmadd213sd = fused_double(0x66_0f_38_ad);
    Vfnmadd231ps / Vfnmadd231pd = avx(0x66_0f_38_bc), w;
    Vfnmadd231ss = fused_single(0x66_0f_38_bd); Vfnmadd231sd = fused_double(0x66_0f_38_bd);
    Vfnmsub132ps / Vfnmsub132pd = avx(0x66_0f_38_9e), w;
    Vfnmsub132ss = fused_single(0x66_0f_38_9f); Vfnmsub132sd = fused_double(0x66_0f_38_9f);
    Vfnmsub213ps / Vfnmsub213pd = avx(0x66_0f_38_ae), w;
    Vfnmsub213ss = fused_single(0x66_0f_38_af); Vfnmsub213sd = fused_double(0x66_0f_38_af);
    Vfnmsub231ps / Vfnmsub231pd = avx(0x66_0f_38_be), w;
    Vfnmsub231ss = fused_single(0x66_0f_38_bf); Vfnmsub231sd = fused_double(0x66_0f_38_bf);
}
