; EXPECT: exit 0
; STDOUT: 22 28 0 49 64
; STDOUT: 2 4 9 9
target triple = "x86_64-unknown-linux-gnu"

declare i32 @printf(ptr, ...)

@five = constant [16 x i8] c"%d %d %d %d %d\0A\00"
@four = constant [13 x i8] c"%d %d %d %d\0A\00"
@padded = global [8 x i32] [i32 1, i32 2, i32 3, i32 -1, i32 4, i32 5, i32 6, i32 -1]
@result = global [5 x i32] zeroinitializer

define i32 @main() {
  %right = call <6 x i32> @llvm.matrix.column.major.load(ptr @padded, i64 4, i1 false, i32 3, i32 2)
  %left = call <6 x i32> @llvm.matrix.transpose(<6 x i32> <i32 1, i32 3, i32 5, i32 2, i32 4, i32 6>, i32 3, i32 2)
  %product = call <4 x i32> @llvm.matrix.multiply(<6 x i32> %left, <6 x i32> %right, i32 2, i32 3, i32 2)
  call void @llvm.matrix.column.major.store(<4 x i32> %product, ptr @result, i64 3, i1 false, i32 2, i32 2)
  %stored = load <5 x i32>, ptr @result, align 4
  %stored0 = extractelement <5 x i32> %stored, i32 0
  %stored1 = extractelement <5 x i32> %stored, i32 1
  %stored2 = extractelement <5 x i32> %stored, i32 2
  %stored3 = extractelement <5 x i32> %stored, i32 3
  %stored4 = extractelement <5 x i32> %stored, i32 4
  call i32 (ptr, ...) @printf(ptr @five, i32 %stored0, i32 %stored1, i32 %stored2, i32 %stored3, i32 %stored4)

  %numbers = load <4 x i32>, ptr @padded, align 4
  %more = shufflevector <4 x i32> %numbers, <4 x i32> splat (i32 4), <4 x i32> <i32 0, i32 1, i32 2, i32 4>
  %is_even = call <4 x i1> @llvm.experimental.vector.match(<4 x i32> %more, <2 x i32> <i32 4, i32 2>, <4 x i1> splat (i1 true))
  %even = call <4 x i32> @llvm.experimental.vector.compress(<4 x i32> %more, <4 x i1> %is_even, <4 x i32> splat (i32 9))
  %even0 = extractelement <4 x i32> %even, i32 0
  %even1 = extractelement <4 x i32> %even, i32 1
  %even2 = extractelement <4 x i32> %even, i32 2
  %even3 = extractelement <4 x i32> %even, i32 3
  call i32 (ptr, ...) @printf(ptr @four, i32 %even0, i32 %even1, i32 %even2, i32 %even3)
  ret i32 0
}
