; VERDICT: unknown
; Wrong. What comes back from the slot is still based on the parameter.

target datalayout = "p:16:16"
declare void @take(ptr)

define void @src(ptr dereferenceable(1) %p, ptr readonly dereferenceable(1) %q, ptr %slot) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  store ptr %p, ptr %slot
  call void @take(ptr %slot)
  ret void
}

define void @tgt(ptr dereferenceable(1) %p, ptr readonly dereferenceable(1) %q, ptr %slot) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  store ptr %q, ptr %slot
  call void @take(ptr %slot)
  ret void
}
