; VERDICT: proved
; No valid index into one global reaches another, so the load sees the first store.
@last = global i32 0, align 4
@table = global [8 x i32] zeroinitializer, align 4

define i32 @src(i64 noundef %i, i32 %v) {
  store i32 %v, ptr @last, align 4
  %at = getelementptr i32, ptr @table, i64 %i
  store i32 1, ptr %at, align 4
  %r = load i32, ptr @last, align 4
  ret i32 %r
}

define i32 @tgt(i64 noundef %i, i32 %v) {
  store i32 %v, ptr @last, align 4
  %at = getelementptr i32, ptr @table, i64 %i
  store i32 1, ptr %at, align 4
  ret i32 %v
}
