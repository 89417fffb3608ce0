; VERDICT: unknown
; Wrong. What is written through it is lost.

target datalayout = "p:16:16"

define void @src(ptr dereferenceable(1) %p, ptr dead_on_return dereferenceable(1) %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  store i8 1, ptr %p
  ret void
}

define void @tgt(ptr dereferenceable(1) %p, ptr dead_on_return dereferenceable(1) %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  store i8 1, ptr %q
  ret void
}
