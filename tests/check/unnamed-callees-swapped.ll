; VERDICT: counterexample
; Wrong. They are two functions.

declare void @0()
declare void @1()

define void @src() {
  call void @0()
  ret void
}

define void @tgt() {
  call void @1()
  ret void
}
