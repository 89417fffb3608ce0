; VERDICT: counterexample
; The source's last step may leave the object; the merged inbounds step is then poison.

define ptr @src(ptr noundef %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %r = getelementptr i8, ptr %q, i64 60
  ret ptr %r
}

define ptr @tgt(ptr noundef %p) {
  %r = getelementptr inbounds i8, ptr %p, i64 64
  ret ptr %r
}
