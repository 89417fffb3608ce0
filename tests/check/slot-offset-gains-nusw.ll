; VERDICT: counterexample
; A slot may lie near the end of the address space.

define i8 @src(i32 noundef %x) {
  %a = alloca i8
  %n = zext i32 %x to i64
  %m = sub i64 0, %n
  %far = getelementptr i8, ptr %a, i64 %n
  %p = getelementptr i8, ptr %far, i64 %m
  store i8 1, ptr %p
  %v = load i8, ptr %a
  ret i8 %v
}

define i8 @tgt(i32 noundef %x) {
  %a = alloca i8
  %n = zext i32 %x to i64
  %m = sub i64 0, %n
  %far = getelementptr nusw i8, ptr %a, i64 %n
  %p = getelementptr i8, ptr %far, i64 %m
  store i8 1, ptr %p
  %v = load i8, ptr %a
  ret i8 %v
}
