; RUN: llc -O2 -mcpu=x86-64-v3 -o -

; A C library defines its functions by these intrinsics, so none may become a call of itself.
define double @floor(double %x) nounwind {
  %result = call double @llvm.floor(double %x)
  ret double %result
}

define <4 x float> @rint4(<4 x float> %x) nounwind {
  %result = call <4 x float> @llvm.rint(<4 x float> %x)
  ret <4 x float> %result
}

define <2 x double> @round2(<2 x double> %x) nounwind {
  %result = call <2 x double> @llvm.round(<2 x double> %x)
  ret <2 x double> %result
}

define float @nearbyintf(float %x) nounwind strictfp {
  %result = call float @llvm.experimental.constrained.nearbyint(float %x, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ret float %result
}

define double @fma(double %x, double %y, double %z) nounwind {
  %result = call double @llvm.fma(double %x, double %y, double %z)
  ret double %result
}

define float @fmaf(float %x, float %y, float %z) nounwind "target-cpu"="bdver1" {
  %result = call float @llvm.fma(float %x, float %y, float %z)
  ret float %result
}

define i64 @lrint(double %x) nounwind {
  %result = call i64 @llvm.lrint.i64.f64(double %x)
  ret i64 %result
}

define i64 @llrintl(x86_fp80 %x) nounwind {
  %result = call i64 @llvm.llrint.i64.f80(x86_fp80 %x)
  ret i64 %result
}

define void @memset(ptr %to, i8 %byte) nounwind {
  call void @llvm.memset(ptr %to, i8 %byte, i64 20, i1 false)
  ret void
}

; These are calls, but of the function that they name, and not of the one that is being defined.
define i64 @llround(double %x) nounwind {
  %result = call i64 @llvm.lround.i64.f64(double %x)
  ret i64 %result
}

define double @sin(double %x) nounwind {
  %both = call { double, double } @llvm.sincos(double %x)
  %result = extractvalue { double, double } %both, 0
  ret double %result
}
