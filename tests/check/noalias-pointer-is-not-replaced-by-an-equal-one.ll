; VERDICT: unknown
; With `%p == %q` the source touches memory only through `%p`, and is defined. The target also reads through `%q`, which
; `noalias` rules out (Language Reference). Pointers are narrow only to keep the query quick.

target datalayout = "p:16:16"

define i8 @src(ptr noalias dereferenceable(1) %p, ptr dereferenceable(1) %q) {
  store i8 1, ptr %p
  %c = icmp eq ptr %p, %q
  br i1 %c, label %a, label %b
a:
  %v = load i8, ptr %p
  ret i8 %v
b:
  ret i8 0
}

define i8 @tgt(ptr noalias dereferenceable(1) %p, ptr dereferenceable(1) %q) {
  store i8 1, ptr %p
  %c = icmp eq ptr %p, %q
  br i1 %c, label %a, label %b
a:
  %v = load i8, ptr %q
  ret i8 %v
b:
  ret i8 0
}
