; VERDICT: unknown
; Wrong. Memory may hold `select i1 undef, i16 0, i16 257`, which is never 256.

define i16 @src(ptr %p) {
  %x = load i16, ptr %p
  ret i16 %x
}

define i16 @tgt(ptr %p) {
  %x = load i16, ptr %p
  %h = and i16 %x, -256
  %l = and i16 %x, 255
  %r = or i16 %h, %l
  ret i16 %r
}
