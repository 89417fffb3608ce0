; EXPECT: exit 42

define void @reset(ptr %fresh, ptr %current) noinline {
  %same = icmp eq ptr %fresh, %current
  %code = select i1 %same, i32 1, i32 42
  store i32 %code, ptr %fresh
  ret void
}

define i32 @code_of(ptr %state) noinline {
  %code = load i32, ptr %state
  ret i32 %code
}

define i32 @main() {
  %current = alloca [16 x i32]
  %fresh = alloca [16 x i32]
  call void @reset(ptr %fresh, ptr %current)
  call void @llvm.memcpy.p0.p0.i64(ptr %current, ptr %fresh, i64 64, i1 false)
  %code = call i32 @code_of(ptr %current)
  ret i32 %code
}
