; VERDICT: unknown
; Wrong. The allocator has state.

declare ptr @malloc(i64)

define ptr @src() {
  %p = call ptr @malloc(i64 4)
  ret ptr %p
}

define ptr @tgt() memory(none) {
  %p = call ptr @malloc(i64 4)
  ret ptr %p
}
