; PASSES: lower-target-intrinsics,function(early-cse,dce)
; None of these is declared with attributes. Only the products merge, and only the unused one goes.
target triple = "x86_64-unknown-linux-gnu"

define void @twice(ptr %out, <8 x i16> %words, <16 x i8> %bytes) {
  %first = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %words, <8 x i16> %words)
  %second = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %words, <8 x i16> %words)
  %unused = call <8 x i16> @llvm.x86.sse2.pavg.w(<8 x i16> %words, <8 x i16> %words)
  store volatile <4 x i32> %first, ptr %out
  store volatile <4 x i32> %second, ptr %out
  %before = call <16 x i8> @llvm.x86.sse3.ldu.dq(ptr %out)
  call void @llvm.x86.sse2.maskmov.dqu(<16 x i8> %before, <16 x i8> %bytes, ptr %out)
  %after = call <16 x i8> @llvm.x86.sse3.ldu.dq(ptr %out)
  store <16 x i8> %after, ptr %out
  %time = call i64 @llvm.x86.rdtsc()
  ret void
}
