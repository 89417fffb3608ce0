; VERDICT: proved
; Right. A switch needs all the bits.

define i8 @src(i8 %x) {
  switch i8 %x, label %other [ i8 1, label %one ]
one:
  ret i8 1
other:
  ret i8 0
}

define i8 @tgt(i8 noundef %x) {
  switch i8 %x, label %other [ i8 1, label %one ]
one:
  ret i8 1
other:
  ret i8 0
}
