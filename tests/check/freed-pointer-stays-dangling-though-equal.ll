; VERDICT: unknown
; `realloc` may give a new object at the old address. The old pointer then compares equal and still dangles (Language
; Reference, allocated objects), so it may not stand in for the new one. Pointers are narrow only to keep the query quick.

target datalayout = "p:16:16"
declare ptr @realloc(ptr, i16)

define i8 @src(ptr noundef %p) {
  %old = load i8, ptr %p
  %q = call ptr @realloc(ptr %p, i16 8)
  %c = icmp eq ptr %p, %q
  br i1 %c, label %a, label %b
a:
  store i8 1, ptr %q
  ret i8 %old
b:
  ret i8 0
}

define i8 @tgt(ptr noundef %p) {
  %old = load i8, ptr %p
  %q = call ptr @realloc(ptr %p, i16 8)
  %c = icmp eq ptr %p, %q
  br i1 %c, label %a, label %b
a:
  store i8 1, ptr %p
  ret i8 %old
b:
  ret i8 0
}
