; VERDICT: unknown

define i32 @src(ptr %place) {
  store i32 1, ptr %place, align 4
  %value = load i32, ptr %place, align 4
  store i32 2, ptr %place, align 4
  ret i32 %value
}

define i32 @tgt(ptr %place) {
  store i32 1, ptr %place, align 4
  %value = load i32, ptr %place, align 4, !invariant.load !0
  store i32 2, ptr %place, align 4
  ret i32 %value
}

!0 = !{}
