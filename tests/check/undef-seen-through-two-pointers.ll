; VERDICT: counterexample
; Wrong. Two loads of one undef byte may differ.

target datalayout = "p:16:16"

define i8 @src(ptr noundef %p, ptr noundef %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  %x = load i8, ptr %p
  %y = load i8, ptr %q
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @tgt(ptr noundef %p, ptr noundef %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  %x = load i8, ptr %p
  %y = load i8, ptr %q
  %r = add i8 %x, %y
  ret i8 %r
}
