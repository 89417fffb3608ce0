; PROCESSOR: avx512vl avx512_vbmi2
; EXPECT: exit 0
; STDOUT: 72b56c7e

@source = constant [48 x i32] [
  i32 99, i32 -1640531436, i32 1013904325, i32 -626627210, i32 2027808551, i32 387277016,
  i32 -1253254519, i32 1401181242, i32 -239350293, i32 -1879881828, i32 774553933, i32 -865977602,
  i32 1788458159, i32 147926624, i32 -1492604911, i32 1161830850, i32 -478700685, i32 -2119232220,
  i32 535203541, i32 -1105327994, i32 1549107767, i32 -91423768, i32 -1731955303, i32 922480458,
  i32 -718051077, i32 1936384684, i32 295853149, i32 -1344678386, i32 1309757375, i32 -330774160,
  i32 -1971305695, i32 683130066, i32 -957401469, i32 1697034292, i32 56502757, i32 -1584028778,
  i32 1070406983, i32 -570124552, i32 2084311209, i32 443779674, i32 -1196751861, i32 1457683900,
  i32 -182847635, i32 -1823379170, i32 831056591, i32 -809474944, i32 1844960817, i32 204429282], align 8
@format = constant [4 x i8] c"%x\0A\00"

declare i32 @printf(ptr, ...)

define void @contiguous(ptr %to, i32 %bits) noinline #0 {
  %bytes = bitcast i32 %bits to <32 x i1>
  %three = shufflevector <32 x i1> %bytes, <32 x i1> poison, <3 x i32> <i32 0, i32 1, i32 2>
  %some = call <32 x i8> @llvm.masked.load(ptr @source, <32 x i1> %bytes, <32 x i8> splat (i8 7))
  %signs = bitcast <32 x i8> %some to <8 x i32>
  %negative = icmp slt <8 x i32> %signs, zeroinitializer
  %wide = call <8 x i64> @llvm.masked.load(ptr @source, <8 x i1> %negative, <8 x i64> splat (i64 9))
  call void @llvm.masked.store(<8 x i64> %wide, ptr %to, <8 x i1> <i1 1, i1 1, i1 0, i1 1, i1 1, i1 1, i1 0, i1 1>)
  %later = getelementptr i8, ptr %to, i64 64
  call void @llvm.masked.store(<3 x i32> <i32 1, i32 2, i32 3>, ptr %later, <3 x i1> %three)
  ret void
}

define void @indexed(ptr %to, i8 %bits, <8 x i16> %indices) noinline #0 {
  %mask = bitcast i8 %bits to <8 x i1>
  %middle = getelementptr i8, ptr @source, i64 96
  %near = getelementptr i64, ptr %middle, <8 x i16> %indices
  %quadwords = call <8 x i64> @llvm.masked.gather(<8 x ptr> %near, <8 x i1> %mask, <8 x i64> splat (i64 5))
  %odd = getelementptr [3 x i8], ptr %middle, <8 x i16> %indices
  %doublewords = call <8 x i32> @llvm.masked.gather(<8 x ptr> align 1 %odd, <8 x i1> %mask, <8 x i32> zeroinitializer)
  %low = trunc <8 x i64> %quadwords to <8 x i32>
  %sum = add <8 x i32> %low, %doublewords
  %centre = getelementptr i8, ptr %to, i64 128
  %places = getelementptr i32, ptr %centre, <8 x i16> %indices
  call void @llvm.masked.scatter(<8 x i32> %sum, <8 x ptr> %places, <8 x i1> splat (i1 true))
  ret void
}

define void @packed(ptr %to, i32 %bits) noinline #0 {
  %mask = bitcast i32 %bits to <32 x i1>
  %spread = call <32 x i32> @llvm.masked.expandload(ptr @source, <32 x i1> %mask, <32 x i32> splat (i32 3))
  %words = trunc <32 x i32> %spread to <32 x i16>
  %other = add i32 %bits, 123456789
  %kept = bitcast i32 %other to <32 x i1>
  %end = getelementptr i8, ptr %to, i64 192
  call void @llvm.masked.compressstore(<32 x i16> %words, ptr %end, <32 x i1> %kept)
  ret void
}

define i32 @main() #0 {
entry:
  %to = alloca [64 x i32], align 8
  call void @llvm.memset(ptr %to, i8 1, i64 256, i1 false)
  call void @contiguous(ptr %to, i32 -1232152195)
  call void @indexed(ptr %to, i8 -75, <8 x i16> <i16 -9, i16 4, i16 0, i16 4, i16 -1, i16 11, i16 7, i16 -3>)
  call void @packed(ptr %to, i32 -1232152195)
  br label %sum

sum:
  %index = phi i64 [0, %entry], [%next, %sum]
  %hash = phi i32 [0, %entry], [%mixed, %sum]
  %place = getelementptr i32, ptr %to, i64 %index
  %word = load i32, ptr %place
  %spread = mul i32 %hash, 31
  %mixed = add i32 %spread, %word
  %next = add i64 %index, 1
  %is_done = icmp eq i64 %next, 64
  br i1 %is_done, label %done, label %sum

done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %mixed)
  ret i32 0
}

attributes #0 = { "target-features"="+avx512vl,+avx512vbmi2" }
