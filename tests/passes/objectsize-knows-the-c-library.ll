; PASSES: lower-constant-intrinsics

@word = constant [6 x i8] c"hello\00"

declare ptr @strdup(ptr)
declare ptr @stpcpy(ptr, ptr)
declare i32 @posix_memalign(ptr, i64, i64)
declare void @use(i64)

define void @sizes(ptr sret([24 x i8]) %result, i1 %which) {
  %copy = call ptr @strdup(ptr @word)
  %six = call i64 @llvm.objectsize.i64.p0(ptr %copy, i1 false, i1 true, i1 false)
  call void @use(i64 %six)
  %end = call ptr @stpcpy(ptr %result, ptr @word)
  %step = select i1 %which, i64 2, i64 4
  %further = getelementptr i8, ptr %end, i64 %step
  %seventeen = call i64 @llvm.objectsize.i64.p0(ptr %further, i1 false, i1 true, i1 false)
  call void @use(i64 %seventeen)
  ret void
}

define i64 @aligned() {
  %place = alloca ptr
  %status = call i32 @posix_memalign(ptr %place, i64 16, i64 48)
  %failed = icmp ne i32 %status, 0
  br i1 %failed, label %failure, label %success
success:
  %block = load ptr, ptr %place
  %known = call i64 @llvm.objectsize.i64.p0(ptr %block, i1 false, i1 true, i1 false)
  ret i64 %known
failure:
  %old = load ptr, ptr %place
  %unknown = call i64 @llvm.objectsize.i64.p0(ptr %old, i1 false, i1 true, i1 false)
  ret i64 %unknown
}
