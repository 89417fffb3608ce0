; RUN: llc -O2 -mattr=+sse4.1 -o -

define i8 @add(ptr %sum, ptr %more, i64 %low, i64 %middle, i64 %high) nounwind {
  %first = call { i8, i64 } @llvm.x86.addcarry.64(i8 0, i64 %low, i64 1)
  %carry0 = extractvalue { i8, i64 } %first, 0
  %word0 = extractvalue { i8, i64 } %first, 1
  store i64 %word0, ptr %sum
  %addend = load i64, ptr %more
  %second = call { i8, i64 } @llvm.x86.addcarry.64(i8 %carry0, i64 %middle, i64 %addend)
  %carry1 = extractvalue { i8, i64 } %second, 0
  %word1 = extractvalue { i8, i64 } %second, 1
  %at1 = getelementptr i64, ptr %sum, i64 1
  store i64 %word1, ptr %at1
  %third = call { i8, i64 } @llvm.x86.addcarry.64(i8 %carry1, i64 %high, i64 0)
  %carry2 = extractvalue { i8, i64 } %third, 0
  %word2 = extractvalue { i8, i64 } %third, 1
  %at2 = getelementptr i64, ptr %sum, i64 2
  store i64 %word2, ptr %at2
  ret i8 %carry2
}

define i32 @choose(<2 x i64> %bits, ptr %mask, i32 %none, i32 %some) nounwind {
  %wanted = load <2 x i64>, ptr %mask
  %is_zero = call i32 @llvm.x86.sse41.ptestz(<2 x i64> %bits, <2 x i64> %wanted)
  %has_some = icmp eq i32 %is_zero, 0
  %chosen = select i1 %has_some, i32 %some, i32 %none
  ret i32 %chosen
}
