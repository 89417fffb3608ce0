; A `musttail` call passes on the variadic arguments, in registers and on the stack, though a call comes between.
; THUMB: exit 42
; EXPECT: exit 42

define i32 @sum(ptr %unused, ...) {
  %list = alloca [4 x i64]
  call void @llvm.va_start(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i32
  %c = va_arg ptr %list, i32
  %d = va_arg ptr %list, i32
  call void @llvm.va_end(ptr %list)
  %ab = sub i32 %a, %b
  %cd = mul i32 %c, %d
  %all = add i32 %ab, %cd
  ret i32 %all
}

define void @spoil(i32 %a, i32 %b, i32 %c, i32 %d) noinline {
  ret void
}

define i32 @thunk(ptr %target, ...) {
  call void @spoil(i32 0, i32 0, i32 0, i32 0)
  %result = musttail call i32 (ptr, ...) %target(ptr null, ...)
  ret i32 %result
}

define i32 @main() {
  %result = call i32 (ptr, ...) @thunk(ptr @sum, i32 9, i32 2, i32 5, i32 7)
  ret i32 %result
}
