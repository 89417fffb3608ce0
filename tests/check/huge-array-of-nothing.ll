; VERDICT: proved
; The type has a billion members and no bytes.

define void @src(ptr %p) {
  store [1000 x [1000 x [1000 x {}]]] zeroinitializer, ptr %p
  ret void
}

define void @tgt(ptr %p) {
  ret void
}
