; Every kind of type, constant, global, attribute and instruction.
source_filename = "language.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm ".globl marker"
module asm "marker:"

%pair = type { i32, ptr }
%packed = type <{ i8, %pair }>
%hidden = type opaque
%0 = type { [2 x %pair], {} }

$any = comdat any
$exact = comdat exactmatch
$largest = comdat largest
$each = comdat nodeduplicate
$same = comdat samesize

@any = linkonce_odr hidden unnamed_addr constant i1 true, comdat, align 4294967296
@exact = weak_odr protected local_unnamed_addr global i7 -64, section ".own", partition "part", comdat
@largest = linkonce dso_local global i64 -9223372036854775808, comdat, code_model "large", !note !0, !note !1
@each = weak dllexport global i128 170141183460469231731687303715884105727, comdat, no_sanitize_address, no_sanitize_hwaddress
@same = externally_initialized global i200 -340282366920938463463374607431768211457, comdat, sanitize_address_dyninit #0
@0 = private thread_local global %0 zeroinitializer
@"with \22quotes\22" = internal thread_local(localdynamic) addrspace(3) global %packed <{ i8 1, %pair { i32 2, ptr @any } }>
@imported = external dllimport thread_local(initialexec) global %hidden
@maybe = extern_weak thread_local(localexec) global target("spirv.Image", void, i8, 1, 2)
@common = common global [3 x i16] zeroinitializer
@elsewhere = available_externally constant [3 x i16] [i16 1, i16 -2, i16 3]
@list = appending global [2 x ptr] [ptr @constants, ptr null]
@floats = global { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C01, bfloat 0xR3F81, float 0x7FF4000000000000, double -0.0, x86_fp80 0xKC000C90FDAA22168C235, fp128 0xL0123456789ABCDEF3FFF000000000000, ppc_fp128 0xM3FF00000000000003C90000000000001 }
@data = global { [2 x half], [2 x float], <2 x double>, <3 x i8>, <4 x i32>, [2 x i24] } { [2 x half] [half 1.0, half 2.0], [2 x float] [float 0.5, float -0.0], <2 x double> <double 1.0, double 2.0>, <3 x i8> <i8 1, i8 poison, i8 undef>, <4 x i32> splat (i32 7), [2 x i24] [i24 1, i24 -1] }
@strings = global { [3 x i8], [3 x i8], [3 x i8], [0 x i8] } { [3 x i8] c"ab\00", [3 x i8] c"\FF\00c", [3 x i8] c"~!\00", [0 x i8] zeroinitializer }
@expressions = global [5 x i64] [i64 add nuw nsw (i64 ptrtoint (ptr @any to i64), i64 1), i64 sub (i64 ptrtoint (ptr @any to i64), i64 ptrtoaddr (ptr @each to i64)), i64 xor (i64 ptrtoint (ptr dso_local_equivalent @constants to i64), i64 5), i64 ptrtoint (ptr no_cfi @constants to i64), i64 extractelement (<2 x i64> <i64 1, i64 2>, i32 ptrtoint (ptr @any to i32))]
@addresses = global [7 x ptr] [ptr getelementptr inbounds (%pair, ptr @any, i64 1, i32 1), ptr getelementptr nusw nuw inrange(-8, 16) (i8, ptr @list, i64 8), ptr inttoptr (i64 5 to ptr), ptr addrspacecast (ptr addrspace(3) @"with \22quotes\22" to ptr), ptr blockaddress(@control, %other), ptr ptrauth (ptr @any, i32 1, i64 2, ptr @each), ptr ptrauth (ptr @any, i32 0, i64 0, ptr null, ptr @each)]

@alias = weak_odr hidden unnamed_addr alias i8, getelementptr (i8, ptr @each, i64 1), partition "part"
@chosen = internal ifunc void (), ptr @constants

declare !note !0 extern_weak signext i8 @parameters(ptr byval(%pair) align 8, ptr byref(i8), ptr captures(address_is_null, ret: address, provenance) dereferenceable(8), ptr dereferenceable_or_null(4) initializes((-4, 0), (2, 6)) writable, i32 inreg range(i32 -1, 5), i128 range(i128 -1, 18446744073709551617), float nofpclass(nan pinf), ptr readonly "key"="value", ...) #1
declare cc 900 noalias nonnull ptr @allocate(i64 allocalign, i64, ptr allocptr) allockind("realloc,zeroed") allocsize(0, 1) alignstack(16) vscale_range(1, 4) uwtable(sync) memory(read, argmem: readwrite, errnomem: write)
declare i32 @personality(...)
declare coldcc void @plain()
declare float @llvm.experimental.constrained.fadd.f32(float, float, metadata, metadata)

define ptr @constants() section ".text.own" align 32 gc "shadow-stack" prefix i32 1 prologue i8 -112 !note !1 {
  ret ptr blockaddress(@control, %3)
}

define void @arithmetic(i32 %i, float %f, <2 x i32> %v, <vscale x 2 x i8> %s, %pair %p, ptr %q) {
  %add = add nuw nsw i32 %i, 1
  %sub = sub nuw i32 %add, %i
  %mul = mul nsw i32 %sub, -7
  %udiv = udiv exact i32 %mul, %i
  %sdiv = sdiv i32 %udiv, %i
  %urem = urem i32 %sdiv, %i
  %srem = srem i32 %urem, %i
  %shl = shl nsw i32 %srem, %i
  %lshr = lshr exact i32 %shl, %i
  %ashr = ashr i32 %lshr, %i
  %and = and <2 x i32> %v, <i32 1, i32 2>
  %or = or disjoint i32 %ashr, %i
  %xor = xor <vscale x 2 x i8> %s, splat (i8 3)
  %fadd = fadd fast float %f, 1.0
  %fsub = fsub nnan ninf float %fadd, %f
  %fmul = fmul nsz arcp float %fsub, %f
  %fdiv = fdiv contract afn float %fmul, %f, !fpmath !2
  %frem = frem reassoc float %fdiv, %f
  %fneg = fneg nnan float %frem
  %trunc = trunc nuw nsw i32 %i to i8
  %zext = zext nneg i8 %trunc to i64
  %sext = sext i8 %trunc to i64
  %fptrunc = fptrunc ninf float %f to half
  %fpext = fpext nsz float %f to double
  %fptoui = fptoui float %f to i8
  %fptosi = fptosi float %f to i8
  %uitofp = uitofp nneg i32 %i to float
  %sitofp = sitofp i32 %i to float
  %ptrtoint = ptrtoint ptr %q to i8
  %ptrtoaddr = ptrtoaddr ptr %q to i64
  %inttoptr = inttoptr i32 %i to ptr
  %bitcast = bitcast <2 x i32> %v to double
  %space = addrspacecast ptr %q to ptr addrspace(270)
  %icmp = icmp samesign sle <2 x i32> %v, zeroinitializer
  %fcmp = fcmp nnan une float %f, %fneg
  %select = select nsz i1 %fcmp, float %f, float 0.0
  %freeze = freeze %pair %p
  %lane = extractelement <2 x i32> %v, i8 1
  %vector = insertelement <2 x i32> %v, i32 %lane, i64 0
  %shuffle = shufflevector <2 x i32> %v, <2 x i32> %vector, <3 x i32> <i32 3, i32 poison, i32 0>
  %nested = insertvalue %packed undef, ptr %q, 1, 1
  %member = extractvalue %packed %nested, 1, 0
  %strict = call float @llvm.experimental.constrained.fadd.f32(float %f, float %f, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ret void
}

define void @memory(ptr %p, i16 %n) {
  %one = alloca i32, align 4294967296
  %many = alloca inalloca %pair, i16 %n, align 8
  %error = alloca swifterror ptr
  %far = alloca i8, addrspace(5)
  %loaded = load volatile i32, ptr %p, align 2, !range !3, !noundef !1
  %atomic = load atomic i32, ptr %p syncscope("agent") acquire, align 4
  store volatile i32 %loaded, ptr %one
  store atomic i32 1, ptr %p syncscope("singlethread") release, align 4
  fence syncscope("agent") acq_rel
  %swapped = cmpxchg weak volatile ptr %p, i32 1, i32 %atomic seq_cst monotonic, align 8
  %nand = atomicrmw volatile nand ptr %p, i32 1 monotonic
  %wrapped = atomicrmw uinc_wrap ptr %p, i32 1 seq_cst
  %least = atomicrmw fminimum ptr %p, float 1.0 syncscope("wave") acquire
  %field = getelementptr inbounds nuw %pair, ptr %p, i16 %n, i32 1
  %lanes = getelementptr nusw i8, ptr %p, <2 x i64> <i64 0, i64 1>
  %next = va_arg ptr %p, double
  ret void
}

define float @control(i32 %0, ptr %1) {
  switch i32 %0, label %3 [ i32 -1, label %other i32 9, label %3 ]
3:
  %merged = phi nnan float [ 1.0, %2 ], [ 1.0, %2 ], [ %later, %late ]
  indirectbr ptr %1, [label %other, label %late]
early:
  %use = fadd float %later, %later
  ret float %use
other:
  %out = callbr i32 asm sideeffect "", "=r,!i"() to label %late [label %never]
late:
  %later = tail call fast float %1(i32 noundef %0) #0 [ "deopt"(i32 %0, ptr null), "own"(metadata !"text") ]
  br i1 undef, label %3, label %early, !own.kind !0
never:
  notail call void asm alignstack inteldialect unwind "nop", "~{memory}"()
  unreachable
}

define void @forward(i32 %x, ...) {
  musttail call void (i32, ...) @forward(i32 %x, ...)
  ret void
}

define void @landing() personality ptr @personality {
  %result = invoke fastcc i32 (...) @personality(i8 1, double 2.0) to label %done unwind label %pad
done:
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @any filter [1 x ptr] [ptr @each]
  resume { ptr, i32 } %caught
}

define void @funclets() personality ptr @personality {
  invoke void @plain() to label %done unwind label %choose
choose:
  %switch = catchswitch within none [label %handle] unwind label %clean
handle:
  %catch = catchpad within %switch [ptr @any, i32 64]
  catchret from %catch to label %done
clean:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
done:
  ret void
}

attributes #0 = { "bare" "key"="value" }
attributes #1 = { cold nounwind uwtable "key"="other" }

!names = !{!0, !1, !4}
!empty = !{}

!0 = !{!"text", null, i64 5, ptr @any, !4, !""}
!1 = !{}
!2 = !{float 2.5}
!3 = !{i32 0, i32 9}
!4 = distinct !{!4, !0}
