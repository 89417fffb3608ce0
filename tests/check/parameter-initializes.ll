; VERDICT: unknown

define void @src(ptr %place) {
  ret void
}

define void @tgt(ptr initializes((0, 4)) %place) {
  ret void
}
