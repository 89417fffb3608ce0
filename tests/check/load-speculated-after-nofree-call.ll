; VERDICT: unknown
; Wrong. Without `nosync`, another thread may free the object meanwhile.

declare void @work() nofree

define void @src(ptr %p) {
  %x = load i8, ptr %p
  call void @work()
  ret void
}

define void @tgt(ptr %p) {
  %x = load i8, ptr %p
  call void @work()
  %y = load i8, ptr %p
  ret void
}
