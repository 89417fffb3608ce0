; VERDICT: proved
; One unsigned compare of the offset accepts exactly the same 64-bit range.

define i1 @src(i64 noundef %x) {
  %above = icmp uge i64 %x, 700000000000123
  %below = icmp ult i64 %x, 1900000000000000
  %r = and i1 %above, %below
  ret i1 %r
}

define i1 @tgt(i64 noundef %x) {
  %offset = sub i64 %x, 700000000000123
  %r = icmp ult i64 %offset, 1199999999999877
  ret i1 %r
}
