; VERDICT: unknown
; Wrong. The callee may free it.

declare void @take(ptr)

define void @src(ptr %p) {
  call void @take(ptr %p)
  ret void
}

define void @tgt(ptr nofree %p) {
  call void @take(ptr %p)
  ret void
}
