; VERDICT: unknown
; Such a pointer has no room for an offset.

target datalayout = "p:1:8"

define i8 @src(ptr %p) {
  %a = alloca i8
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @tgt(ptr %p) {
  ret i8 0
}
