; VERDICT: unknown

declare void @work()

define void @src() {
  call void @work()
  ret void
}

define void @tgt() {
  call void @work() nosync
  ret void
}
