; RUN: llc -O2 -o -
; The older encoding would read predicate 30 as 6, which differs for NaN.

define <4 x float> @greater(<4 x float> %left, <4 x float> %right) nounwind "target-features"="+avx" {
  %mask = call <4 x float> @llvm.x86.sse.cmp.ps(<4 x float> %left, <4 x float> %right, i8 30)
  ret <4 x float> %mask
}
