; VERDICT: unknown

define i32 @src() {
  %buffer = alloca [32 x i8], align 1
  %address = ptrtoint ptr %buffer to i64
  %negated = sub i64 0, %address
  %padding = and i64 %negated, 15
  %aligned = getelementptr i8, ptr %buffer, i64 %padding
  store i32 1, ptr %aligned, align 16
  ret i32 1
}

define i32 @tgt() {
  %buffer = alloca [32 x i8], align 1
  %address = ptrtoint ptr %buffer to i64
  %negated = sub i64 0, %address
  %padding = and i64 %negated, 15
  %aligned = getelementptr i8, ptr %buffer, i64 %padding
  store i32 1, ptr %aligned, align 16
  ret i32 2
}
