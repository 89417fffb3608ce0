; Each line is a mode: towards zero, to nearest, up and down. It has the mode as the C library sees it, and the bits of
; `half` 1/3, `half` -70000, `bfloat` 1/3, `half` 0 as a `float`, 2^100 + 1 as a `float`, and 2^64 - 1 as a `float`.
; EXPECT: exit 0
; STDOUT: 0 c00 3555 fbff 3eaa 0 71800000 5f7fffff
; STDOUT: 1 0 3555 fc00 3eab 0 71800000 5f800000
; STDOUT: 2 800 3556 fbff 3eab 0 71800001 5f800000
; STDOUT: 3 400 3555 fc00 3eaa 0 71800000 5f7fffff
; STDOUT: 3 1 2 1
target triple = "x86_64-unknown-linux-gnu"

declare i32 @printf(ptr, ...)
declare i32 @fegetround()

@line = constant [28 x i8] c"%d %x %hx %hx %hx %x %x %x\0A\00"
@modes = constant [13 x i8] c"%d %d %d %d\0A\00"

define void @convert(i32 %mode) strictfp {
  call void @llvm.set.rounding(i32 %mode) strictfp
  %own = call i32 @llvm.get.rounding() strictfp
  %library = call i32 @fegetround() strictfp
  %third = call half @llvm.experimental.constrained.fdiv(half 1.0, half 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %large = call half @llvm.experimental.constrained.fptrunc(double -70000.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %brain = call bfloat @llvm.experimental.constrained.fdiv(bfloat 1.0, bfloat 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %zero = call float @llvm.experimental.constrained.fpext(half 0.0, metadata !"fpexcept.strict") strictfp
  %wide = call float @llvm.experimental.constrained.sitofp(i128 1267650600228229401496703205377, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %unsigned = call float @llvm.experimental.constrained.uitofp(i64 -1, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %third_bits = bitcast half %third to i16
  %large_bits = bitcast half %large to i16
  %brain_bits = bitcast bfloat %brain to i16
  %zero_bits = bitcast float %zero to i32
  %wide_bits = bitcast float %wide to i32
  %unsigned_bits = bitcast float %unsigned to i32
  call i32 (ptr, ...) @printf(ptr @line, i32 %own, i32 %library, i16 %third_bits, i16 %large_bits, i16 %brain_bits, i32 %zero_bits, i32 %wide_bits, i32 %unsigned_bits) strictfp
  ret void
}

define i32 @main() strictfp {
  call void @convert(i32 0) strictfp
  call void @convert(i32 1) strictfp
  call void @convert(i32 2) strictfp
  %up = call i64 @llvm.get.fpmode() strictfp
  call void @convert(i32 3) strictfp
  %down = call i256 @llvm.get.fpenv() strictfp
  call void @llvm.reset.fpenv() strictfp
  call void @llvm.set.fpenv(i256 %down) strictfp
  %first = call i32 @llvm.get.rounding() strictfp
  call void @llvm.reset.fpmode() strictfp
  %second = call i32 @llvm.get.rounding() strictfp
  call void @llvm.set.fpmode(i64 %up) strictfp
  %third = call i32 @llvm.get.rounding() strictfp
  call void @llvm.reset.fpenv() strictfp
  %fourth = call i32 @llvm.get.rounding() strictfp
  call i32 (ptr, ...) @printf(ptr @modes, i32 %first, i32 %second, i32 %third, i32 %fourth) strictfp
  ret i32 0
}
