; VERDICT: unknown
; Wrong. The callee may now store to it.

declare void @take(ptr)

define void @src(ptr dereferenceable(4) %p) {
  call void @take(ptr dereferenceable(4) %p)
  ret void
}

define void @tgt(ptr dereferenceable(4) %p) {
  call void @take(ptr writable dereferenceable(4) %p)
  ret void
}
