; VERDICT: unknown
; Wrong. The callee may write through it.

target datalayout = "p:16:16"
declare void @take(ptr)

define void @src(ptr dereferenceable(1) %p, ptr readonly dereferenceable(1) %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  call void @take(ptr %p)
  ret void
}

define void @tgt(ptr dereferenceable(1) %p, ptr readonly dereferenceable(1) %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  call void @take(ptr %q)
  ret void
}
