; VERDICT: proved
; Right. The accesses stay as they are.

define void @src(ptr noalias captures(none) %p, ptr noalias readonly %q) memory(argmem: readwrite) {
  %x = load i32, ptr %q
  %r = mul i32 %x, 4
  store i32 %r, ptr %p
  ret void
}

define void @tgt(ptr noalias captures(none) %p, ptr noalias readonly %q) memory(argmem: readwrite) {
  %x = load i32, ptr %q
  %r = shl i32 %x, 2
  store i32 %r, ptr %p
  ret void
}
