; RUN: llc -o /dev/null
; RUN: llc -mattr=+avx512f -o /dev/null

define void @products(ptr %sums, ptr %bytes) {
  %old = load <8 x i32>, ptr %sums
  %factors = load <32 x i8>, ptr %bytes
  %new = call <8 x i32> @llvm.x86.avx512.vpdpbusd.256(<8 x i32> %old, <32 x i8> %factors, <32 x i8> %factors) ; <- ERROR
  store <8 x i32> %new, ptr %sums
  ret void
}
