; VERDICT: counterexample
; The merged range check also accepts x = 1900000000, and differs nowhere else.

define i1 @src(i32 noundef %x) {
  %above = icmp uge i32 %x, 700000123
  %below = icmp ult i32 %x, 1900000000
  %r = and i1 %above, %below
  ret i1 %r
}

define i1 @tgt(i32 noundef %x) {
  %offset = sub i32 %x, 700000123
  %r = icmp ule i32 %offset, 1199999877
  ret i1 %r
}
