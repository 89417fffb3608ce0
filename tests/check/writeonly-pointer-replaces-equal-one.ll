; VERDICT: unknown
; Wrong. Reading through it gives poison.

target datalayout = "p:16:16"

define i8 @src(ptr dereferenceable(1) %p, ptr writeonly dereferenceable(1) %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @tgt(ptr dereferenceable(1) %p, ptr writeonly dereferenceable(1) %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  %r = load i8, ptr %q
  ret i8 %r
}
