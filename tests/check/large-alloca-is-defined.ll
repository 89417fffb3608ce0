; A stack slot may take up to half of the address space.
; VERDICT: counterexample
target datalayout = "e-p:32:32"

define i1 @src(i32 noundef %size) {
  %slot = alloca i8, i32 %size
  %is_large = icmp ugt i32 %size, 1500000000
  ret i1 %is_large
}

define i1 @tgt(i32 noundef %size) {
  ret i1 false
}
