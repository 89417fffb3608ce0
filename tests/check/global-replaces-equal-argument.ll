; VERDICT: counterexample
; Wrong. The function may touch only its arguments' memory.

target datalayout = "p:16:16"
@g = global i8 0

define void @src(ptr dereferenceable(1) %p) memory(argmem: write) {
  %same = icmp eq ptr %p, @g
  call void @llvm.assume(i1 %same)
  store i8 1, ptr %p
  ret void
}

define void @tgt(ptr dereferenceable(1) %p) memory(argmem: write) {
  %same = icmp eq ptr %p, @g
  call void @llvm.assume(i1 %same)
  store i8 1, ptr @g
  ret void
}
