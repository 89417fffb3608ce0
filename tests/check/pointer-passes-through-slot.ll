; VERDICT: proved
; Right. It comes back as it was.

declare void @take(ptr)

define void @src(ptr noundef %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %q = load ptr, ptr %slot
  call void @take(ptr %q)
  ret void
}

define void @tgt(ptr noundef %p) {
  call void @take(ptr %p)
  ret void
}
