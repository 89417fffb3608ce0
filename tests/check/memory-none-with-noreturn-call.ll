; VERDICT: unknown

declare void @fail(ptr) noreturn

define void @src(ptr %message) {
  call void @fail(ptr %message)
  unreachable
}

define void @tgt(ptr %message) memory(none) {
  call void @fail(ptr %message)
  unreachable
}
