; PASSES: licm<no-sink>
; A load leaves only those loops in which no scope of its domain begins anew.

define void @never_declared(ptr %p, ptr %q, i1 %again) {
entry:
  br label %outer
outer:
  br label %loop
loop:
  %x = load i32, ptr %p, !alias.scope !3
  %y = add i32 %x, 1
  store i32 %y, ptr %q, !noalias !3
  br i1 %again, label %loop, label %latch
latch:
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

define void @declared_in_the_outer_loop(ptr %p, ptr %q, i1 %again) {
entry:
  br label %outer
outer:
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  br label %loop
loop:
  %x = load i32, ptr %p, !alias.scope !3
  %y = add i32 %x, 1
  store i32 %y, ptr %q, !noalias !3
  br i1 %again, label %loop, label %latch
latch:
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

define void @declared_in_each_iteration(ptr %p, ptr %q, i1 %again) {
entry:
  br label %outer
outer:
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  %x = load i32, ptr %p, !alias.scope !3
  %y = add i32 %x, 1
  store i32 %y, ptr %q, !noalias !3
  br i1 %again, label %loop, label %latch
latch:
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

define void @copy_is_declared_in_each_iteration(ptr %p, ptr %q, i1 %again) {
entry:
  br label %outer
outer:
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  %x = load i32, ptr %p, !alias.scope !3
  %y = add i32 %x, 1
  store i32 %y, ptr %q, !noalias !3
  br i1 %again, label %loop, label %latch
latch:
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

define void @one_of_two_scopes_is_excluded(ptr %p, ptr %q, i1 %again) {
entry:
  br label %outer
outer:
  br label %loop
loop:
  %x = load i32, ptr %p, !alias.scope !5
  %y = add i32 %x, 1
  store i32 %y, ptr %q, !noalias !3
  br i1 %again, label %loop, label %latch
latch:
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!2}
!5 = !{!1, !2}
