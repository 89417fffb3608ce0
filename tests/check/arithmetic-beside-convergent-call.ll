; VERDICT: proved
; Right. The call stays where it is.

declare void @barrier() convergent

define i8 @src(i8 %x) convergent {
  call void @barrier()
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @tgt(i8 %x) convergent {
  call void @barrier()
  %r = shl i8 %x, 1
  ret i8 %r
}
