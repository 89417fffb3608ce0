; VERDICT: unknown
; Wrong. Returning it captures it.

target datalayout = "p:16:16"

define ptr @src(ptr dereferenceable(1) %p, ptr captures(none) dereferenceable(1) %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  ret ptr %p
}

define ptr @tgt(ptr dereferenceable(1) %p, ptr captures(none) dereferenceable(1) %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  ret ptr %q
}
