; VERDICT: counterexample
; Wrong. Only the lowest bit is known to be defined.

define i8 @src(ptr %p) {
  %x = load i8, ptr %p
  %low = trunc i8 %x to i1
  br i1 %low, label %odd, label %even
odd:
  ret i8 1
even:
  ret i8 0
}

define i8 @tgt(ptr %p) {
  %x = load i8, ptr %p, !noundef !0
  %low = trunc i8 %x to i1
  br i1 %low, label %odd, label %even
odd:
  ret i8 1
even:
  ret i8 0
}

!0 = !{}
