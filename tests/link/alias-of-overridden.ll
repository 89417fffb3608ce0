; RUN: link -S alias-of-overridden.part
; The alias keeps the default. A renamed local stays apart from an external of its new name, and a group that has to be
; kept stays so.

$shared = comdat any

@count = internal global i32 20
@count.1 = global i32 3
@default_handler = alias i32 (), ptr @handler

define weak i32 @handler() {
  ret i32 2
}

define weak_odr void @shared() comdat {
  ret void
}
