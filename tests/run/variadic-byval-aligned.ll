; EXPECT: exit 42
; The attribute's alignment places the copy, and not the type's.

define i32 @pick(i32 %first, ...) {
  %list = alloca [3 x ptr]
  call void @llvm.va_start(ptr %list)
  %field = getelementptr i8, ptr %list, i64 8
  %area = load ptr, ptr %field
  %second = getelementptr i8, ptr %area, i64 32
  %value = load i32, ptr %second
  call void @llvm.va_end(ptr %list)
  ret i32 %value
}

define i32 @main() {
  %a = alloca [24 x i8], align 32
  %b = alloca [24 x i8], align 32
  store [24 x i8] zeroinitializer, ptr %a
  store [24 x i8] zeroinitializer, ptr %b
  store i32 42, ptr %b
  %value = call i32 (i32, ...) @pick(i32 0, ptr byval([24 x i8]) align 8 %a, ptr byval([24 x i8]) align 16 %b)
  ret i32 %value
}
