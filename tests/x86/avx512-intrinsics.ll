; EXPECT: exit 0
; PROCESSOR: avx512f avx512vl avx512_vnni
; STDOUT: 7 2 3
; STDOUT: 5 9
; STDOUT: 30 50 0
; STDOUT: 109

@three = constant [10 x i8] c"%d %d %d\0A\00"
@two = constant [7 x i8] c"%d %d\0A\00"
@one = constant [4 x i8] c"%d\0A\00"
@table = constant [4 x i32] [i32 10, i32 30, i32 50, i32 70]

declare i32 @printf(ptr, ...)

define i32 @main() "target-features"="+avx512vl,+avx512vnni" {
  ; 2.5 is rounded down in lane 1, and then up. Lane 0 is masked off.
  %down = call <16 x i32> @llvm.x86.avx512.mask.cvtps2dq.512(<16 x float> splat (float 2.5), <16 x i32> splat (i32 7), i16 2, i32 9)
  %up = call <16 x i32> @llvm.x86.avx512.mask.cvtps2dq.512(<16 x float> splat (float 2.5), <16 x i32> %down, i16 -32768, i32 10)
  %kept = extractelement <16 x i32> %up, i32 0
  %lower = extractelement <16 x i32> %up, i32 1
  %higher = extractelement <16 x i32> %up, i32 15
  call i32 (ptr, ...) @printf(ptr @three, i32 %kept, i32 %lower, i32 %higher)

  %less = call <4 x i1> @llvm.x86.avx512.mask.cmp.ps.128(<4 x float> <float 1.0, float 1.0, float 1.0, float 3.0>, <4 x float> splat (float 2.0), i32 1, <4 x i1> <i1 true, i1 false, i1 true, i1 true>)
  %bits = bitcast <4 x i1> %less to i4
  %number = zext i4 %bits to i32
  %packed = call <4 x i32> @llvm.x86.avx512.mask.compress.v4i32(<4 x i32> <i32 1, i32 4, i32 9, i32 16>, <4 x i32> zeroinitializer, <4 x i1> %less)
  %second = extractelement <4 x i32> %packed, i32 1
  call i32 (ptr, ...) @printf(ptr @two, i32 %number, i32 %second)

  %middle = getelementptr i32, ptr @table, i64 2
  %gathered = call <4 x i32> @llvm.x86.avx512.mask.gather3siv4.si(<4 x i32> zeroinitializer, ptr %middle, <4 x i32> <i32 -1, i32 1000000, i32 0, i32 1>, <4 x i1> %less, i32 4)
  %before = extractelement <4 x i32> %gathered, i32 0
  %at = extractelement <4 x i32> %gathered, i32 2
  %skipped = extractelement <4 x i32> %gathered, i32 1
  call i32 (ptr, ...) @printf(ptr @three, i32 %before, i32 %at, i32 %skipped)

  ; With the types that LLVM 21 gives it: 100 + 1 * 1 + 2 * 4.
  %sums = call <4 x i32> @llvm.x86.avx512.vpdpbusd.128(<4 x i32> splat (i32 100), <4 x i32> splat (i32 513), <4 x i32> splat (i32 1025))
  %sum = extractelement <4 x i32> %sums, i32 3
  call i32 (ptr, ...) @printf(ptr @one, i32 %sum)
  ret i32 0
}
