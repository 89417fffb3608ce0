; EXPECT: exit 7
; A tag and a poison payload are copied through a slot that is also written whole.
define i32 @tag(ptr %pair) noinline {
  %tag = load i32, ptr %pair
  ret i32 %tag
}

define i32 @main() {
  %temporary = alloca [8 x i8], align 8
  %source = alloca [8 x i8], align 8
  %result = alloca [8 x i8], align 8
  store i64 0, ptr %temporary
  store i32 7, ptr %source
  %payload = getelementptr i8, ptr %source, i64 4
  store i32 poison, ptr %payload
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %source, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %temporary, i64 8, i1 false)
  %tag = call i32 @tag(ptr %result)
  ret i32 %tag
}
