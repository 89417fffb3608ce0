; VERDICT: counterexample
; An argument may have some bits undefined, as a small struct with padding has. Branching on its lowest bit does not make it
; `noundef` (Language Reference, undefined values).

declare void @use(i32)

define void @src(i32 %x) {
  %t = trunc i32 %x to i1
  br i1 %t, label %a, label %b
a:
  call void @use(i32 %x)
  ret void
b:
  ret void
}

define void @tgt(i32 noundef %x) {
  %t = trunc i32 %x to i1
  br i1 %t, label %a, label %b
a:
  call void @use(i32 %x)
  ret void
b:
  ret void
}
