; VERDICT: unknown
; Wrong unless vscale is 1.

define ptr @src(ptr %p) {
  %q = getelementptr [2 x <vscale x 2 x i8>], ptr %p, i64 1
  ret ptr %q
}

define ptr @tgt(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  ret ptr %q
}
