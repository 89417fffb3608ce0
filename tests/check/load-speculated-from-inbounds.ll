; VERDICT: counterexample
; Wrong. The object may have been freed before the call.

define void @src(ptr noundef %p) {
  %end = getelementptr inbounds i8, ptr %p, i64 1
  %c = icmp ne ptr %end, null
  call void @llvm.assume(i1 %c)
  ret void
}

define void @tgt(ptr noundef %p) {
  %end = getelementptr inbounds i8, ptr %p, i64 1
  %c = icmp ne ptr %end, null
  call void @llvm.assume(i1 %c)
  %x = load i8, ptr %p
  ret void
}
