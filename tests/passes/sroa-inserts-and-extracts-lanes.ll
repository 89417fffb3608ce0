; PASSES: sroa
; EXPECT: exit 24

define i32 @f(<8 x i32> %all, i32 %one, <2 x i64> %half) {
  %slot = alloca [32 x i8], align 32
  %second = getelementptr i8, ptr %slot, i64 4
  %upper = getelementptr i8, ptr %slot, i64 16
  %odd = getelementptr i8, ptr %slot, i64 23
  store <8 x i32> %all, ptr %slot
  store i32 %one, ptr %second
  store <2 x i64> %half, ptr %upper
  %lower = load <4 x i32>, ptr %slot
  %pair = load i16, ptr %odd, align 1
  %sum = call i32 @llvm.vector.reduce.add(<4 x i32> %lower)
  %high = lshr i16 %pair, 8
  %wide = zext i16 %high to i32
  %result = add i32 %sum, %wide
  ret i32 %result
}

define i32 @main() {
  %status = call i32 @f(<8 x i32> <i32 1, i32 poison, i32 3, i32 4, i32 poison, i32 6, i32 7, i32 8>, i32 7, <2 x i64> <i64 5, i64 9>)
  ret i32 %status
}
