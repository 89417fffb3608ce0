; PASSES: lto-pre-link<O2>
; Inlined, the loop would become the call that it forbids.

define internal void @fill(ptr %p, i64 %n) "no-builtin-memset" {
entry:
  br label %l
l:
  %i = phi i64 [ 0, %entry ], [ %j, %l ]
  %q = getelementptr i8, ptr %p, i64 %i
  store i8 0, ptr %q
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %n
  br i1 %c, label %l, label %e
e:
  ret void
}
define void @early(ptr %p, i64 %n) {
  call void @fill(ptr %p, i64 %n)
  ret void
}
