; VERDICT: counterexample
; The source stores one value in both places.

@a = global i8 0
@b = global i8 0

define void @src() {
  %f = freeze i8 poison
  store i8 %f, ptr @a
  store i8 %f, ptr @b
  ret void
}

define void @tgt() {
  store i8 1, ptr @a
  store i8 2, ptr @b
  ret void
}
