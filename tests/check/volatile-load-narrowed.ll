; VERDICT: unknown

define void @src(ptr %register) {
  %value = load volatile i32, ptr %register, align 4
  ret void
}

define void @tgt(ptr %register) {
  %value = load volatile i8, ptr %register, align 4
  ret void
}
