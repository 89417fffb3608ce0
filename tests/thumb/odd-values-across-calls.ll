; Each callee spells out in plain types the registers in which LLVM passes what its caller gives it.
; THUMB: exit 0
declare void @exit(i32)

define void @expect(i32 %found, i32 %wanted, i32 %status) noinline {
  %same = icmp eq i32 %found, %wanted
  br i1 %same, label %good, label %bad
bad:
  call void @exit(i32 %status)
  unreachable
good:
  ret void
}

; A half is the low end of a single-precision register.
define void @in_s1(float %s0, float %s1, i32 %wanted, i32 %status) {
  %bits = bitcast float %s1 to i32
  %low = and i32 %bits, 65535
  call void @expect(i32 %low, i32 %wanted, i32 %status)
  ret void
}

; What is aligned to eight bytes starts in an even register.
define void @in_r2(i32 %status, i32 %skipped, i32 %r2) {
  call void @expect(i32 %r2, i32 42, i32 %status)
  ret void
}

define void @in_s5(float %s0, float %s1, float %s2, float %s3, float %s4, float %s5, i32 %status) {
  %bits = bitcast float %s5 to i32
  %low = and i32 %bits, 65535
  call void @expect(i32 %low, i32 42, i32 %status)
  ret void
}

define void @with_neon() "target-features"="+neon" {
  ; Widened to four lanes, and so in q1.
  call void @in_s5(float 0.0, <3 x i32> <i32 1, i32 42, i32 3>, i32 8)
  ; Promoted to two words, and so in d2.
  call void @in_s5(double 0.0, double 0.0, <2 x i16> <i16 1, i16 42>, i32 9)
  call void @in_s5(float 0.0, <8 x i32> splat (i32 42), i32 10)
  ret void
}

; The base convention has no room for this result in registers.
define { double, double, double } @variadic(i32 %unused, ...) {
  ret { double, double, double } { double 1.0, double 2.0, double 42.0 }
}

define void @aligned_copy(i32 %skipped, [5 x i32] %also, ptr byval([8 x i8]) align 64 %copy) {
  %address = ptrtoint ptr %copy to i32
  %excess = and i32 %address, 63
  call void @expect(i32 %excess, i32 0, i32 12)
  %first = load i32, ptr %copy
  call void @expect(i32 %first, i32 42, i32 13)
  ret void
}

@original = global [2 x i32] [i32 42, i32 0], align 64

define i32 @main() {
  call void @in_s1(float 0.0, half 0xH3C2A, i32 u0x3C2A, i32 1)
  call void @in_s1(float 0.0, bfloat 0xR3F81, i32 u0x3F81, i32 2)
  call void @in_s1(<2 x half> <half 0xH0001, half 0xH3C2A>, i32 u0x3C2A, i32 3)
  call void @in_r2(i32 4, i128 42)
  call void @in_r2(i32 5, i65 42)
  call void @in_r2({ i32, i64 } { i32 6, i64 42 })
  call void @in_r2(i32 7, <2 x i32> <i32 42, i32 0>)
  call void @with_neon()
  %three = call { double, double, double } (i32, ...) @variadic(i32 0)
  %last = extractvalue { double, double, double } %three, 2
  %number = fptosi double %last to i32
  call void @expect(i32 %number, i32 42, i32 11)
  call void @aligned_copy(i32 0, [5 x i32] zeroinitializer, ptr byval([8 x i8]) align 64 @original)
  ret i32 0
}
