; EXPECT: exit 42
target triple = "x86_64-unknown-linux-gnu"

define win64cc i64 @sum(i32 %count, ...) noinline {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start(ptr %list)
  %real = va_arg ptr %list, double
  call void @llvm.va_copy(ptr %copy, ptr %list)
  %small = va_arg ptr %copy, i32
  %vector = va_arg ptr %copy, <2 x i64>
  %last = va_arg ptr %copy, i64
  %first = fptosi double %real to i64
  %second = zext i32 %small to i64
  %third = extractelement <2 x i64> %vector, i32 1
  %two = add i64 %first, %second
  %three = add i64 %two, %third
  %four = add i64 %three, %last
  ret i64 %four
}

define win64cc i64 @thunk(i32 %count, ...) noinline "thunk" {
  %result = musttail call win64cc i64 (i32, ...) @sum(i32 %count, ...)
  ret i64 %result
}

define swiftcc void @fails(ptr swiftself %self, ptr swifterror %error) noinline {
  store ptr %self, ptr %error
  ret void
}

define swiftcc void @forwards(ptr swiftself %self, ptr swifterror %error) noinline {
  musttail call swiftcc void @fails(ptr swiftself %self, ptr swifterror %error)
  ret void
}

define ghccc i64 @haskell(i64 %base, i64 %sp) noinline "frame-pointer"="all" {
  %result = tail call ghccc i64 @difference(i64 %sp, i64 %base)
  ret i64 %result
}

define ghccc i64 @difference(i64 %left, i64 %right) noinline {
  %result = sub i64 %left, %right
  ret i64 %result
}

define i32 @main() "frame-pointer"="all" {
  %error = alloca swifterror ptr
  %ten = call win64cc i64 (i32, ...) @thunk(i32 4, double 1.0, i32 2, <2 x i64> <i64 9, i64 3>, i64 4)
  %forty_two = call ghccc i64 @haskell(i64 %ten, i64 52)
  %self = inttoptr i64 %forty_two to ptr
  store ptr null, ptr %error
  call swiftcc void @forwards(ptr swiftself %self, ptr swifterror %error)
  %thrown = load ptr, ptr %error
  %status = ptrtoint ptr %thrown to i32
  ret i32 %status
}
