; VERDICT: unknown

define void @src(ptr %place) {
  %value = load atomic i32, ptr %place acquire, align 8
  ret void
}

define void @tgt(ptr %place) {
  %value = load atomic i64, ptr %place acquire, align 8
  ret void
}
