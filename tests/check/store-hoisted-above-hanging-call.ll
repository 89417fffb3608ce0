; VERDICT: unknown
; Wrong. If the callee never returns, the source never stores.

@g = global i32 0
declare void @wait() memory(inaccessiblemem: readwrite) nounwind

define void @src() {
  call void @wait()
  store i32 1, ptr @g
  ret void
}

define void @tgt() {
  store i32 1, ptr @g
  call void @wait()
  ret void
}
