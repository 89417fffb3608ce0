; VERDICT: counterexample
; Wrong. The array may have no elements.

@table = external global [0 x i8]

define void @src() {
  ret void
}

define void @tgt() {
  %x = load i8, ptr @table
  ret void
}
