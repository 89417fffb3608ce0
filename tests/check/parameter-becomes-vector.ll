; VERDICT: unknown
; Wrong. A struct and a vector are passed in other registers.

define void @src({ i32, i32 } %x) {
  ret void
}

define void @tgt(<2 x i32> %x) {
  ret void
}
