; VERDICT: unknown
; `!invariant.load` promises that the place never changes (Language Reference). The source makes no such promise.

define i32 @src(ptr %p) {
  %v = load atomic i32, ptr %p unordered, align 4
  ret i32 %v
}

define i32 @tgt(ptr %p) {
  %v = load atomic i32, ptr %p unordered, align 4, !invariant.load !0
  ret i32 %v
}
!0 = !{}
