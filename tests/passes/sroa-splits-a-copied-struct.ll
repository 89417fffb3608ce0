; PASSES: sroa

define i32 @second(i32 %a, i32 %b) {
  %pair = alloca { i32, i32 }
  %copy = alloca { i32, i32 }
  store i32 %a, ptr %pair
  %pair.b = getelementptr inbounds i8, ptr %pair, i64 4
  store i32 %b, ptr %pair.b
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %pair, i64 8, i1 false)
  %copy.b = getelementptr inbounds i8, ptr %copy, i64 4
  %result = load i32, ptr %copy.b
  ret i32 %result
}
