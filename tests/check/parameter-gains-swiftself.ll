; VERDICT: unknown
; Wrong. It is passed in another register.

define ptr @src(ptr %p) {
  ret ptr %p
}

define ptr @tgt(ptr swiftself %p) {
  ret ptr %p
}
