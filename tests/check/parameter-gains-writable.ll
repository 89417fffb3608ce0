; VERDICT: unknown
; Wrong. It promises that a store on entry races with nothing.

define void @src(ptr dereferenceable(1) %p) {
  store i8 0, ptr %p
  ret void
}

define void @tgt(ptr writable dereferenceable(1) %p) {
  store i8 0, ptr %p
  ret void
}
