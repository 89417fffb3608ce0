; EXPECT: exit 68
; PROCESSOR: avx2

@numbers = constant [4 x i32] [i32 10, i32 20, i32 30, i32 40]

define i32 @main() "target-features"="+avx2" {
  %indices = call <8 x i32> @llvm.x86.avx2.permd(<8 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 3>, <8 x i32> <i32 15, i32 6, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0>)
  %gathered = call <8 x i32> @llvm.x86.avx2.gather.d.d.256(<8 x i32> splat (i32 1), ptr @numbers, <8 x i32> %indices, <8 x i32> <i32 -1, i32 0, i32 1, i32 0, i32 0, i32 0, i32 0, i32 0>, i8 4)
  %loaded = call <8 x i32> @llvm.x86.avx2.maskload.d.256(ptr @numbers, <8 x i32> <i32 0, i32 -1, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0>)
  %both = add <8 x i32> %gathered, %loaded
  %sum = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %both)
  %status = add i32 %sum, 1
  ret i32 %status
}
