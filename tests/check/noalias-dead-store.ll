; VERDICT: unknown

declare void @work() nounwind

define void @src(ptr noalias %place) {
  store i32 1, ptr %place, align 4
  call void @work()
  store i32 2, ptr %place, align 4
  ret void
}

define void @tgt(ptr noalias %place) {
  call void @work()
  store i32 2, ptr %place, align 4
  ret void
}
