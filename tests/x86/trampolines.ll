; Two trampolines for one function keep their own chains, also when a library calls them.
; EXPECT: exit 42
target triple = "x86_64-unknown-linux-gnu"

declare ptr @bsearch(ptr, ptr, i64, i64, ptr)

@sorted = constant [3 x i32] [i32 2, i32 20, i32 40]

define internal i32 @compare(ptr %key, ptr nest %frame, ptr %element) {
  %wanted = load i32, ptr %frame
  %found = load i32, ptr %element
  %order = sub i32 %wanted, %found
  ret i32 %order
}

define i32 @main() {
  %frame = alloca i32
  %other_frame = alloca i32
  %code = alloca [23 x i8], align 16
  %other_code = alloca [23 x i8], align 16
  store i32 40, ptr %frame
  store i32 4, ptr %other_frame
  call void @llvm.init.trampoline(ptr %code, ptr @compare, ptr %frame)
  call void @llvm.init.trampoline(ptr %other_code, ptr @compare, ptr %other_frame)
  %function = call ptr @llvm.adjust.trampoline(ptr %code)
  %other_function = call ptr @llvm.adjust.trampoline(ptr %other_code)
  %element = call ptr @bsearch(ptr @sorted, ptr @sorted, i64 3, i64 4, ptr %function)
  %forty = load i32, ptr %element
  %two = call i32 %other_function(ptr null, ptr @sorted)
  %status = add i32 %forty, %two
  ret i32 %status
}
