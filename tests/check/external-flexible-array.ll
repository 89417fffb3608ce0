; VERDICT: unknown

@table = external global { i32, [0 x i32] }, align 4

define i32 @src() {
  %first = getelementptr i8, ptr @table, i64 4
  %value = load i32, ptr %first, align 4
  ret i32 %value
}

define i32 @tgt() {
  ret i32 42
}
