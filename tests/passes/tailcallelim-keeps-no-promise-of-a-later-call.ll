; PASSES: tailcallelim
; `llvm.ctlz` ran only if the recursive call returned. Ahead of that, its result may be poison.
declare void @may_exit()

define i32 @sum(i32 %n) {
entry:
  call void @may_exit()
  %is_last = icmp eq i32 %n, 9
  br i1 %is_last, label %last, label %more
last:
  ret i32 0
more:
  %next = add i32 %n, 1
  %rest = call i32 @sum(i32 %next)
  %zeros = call noundef i32 @llvm.ctlz.i32(i32 %n, i1 true)
  %all = add i32 %rest, %zeros
  ret i32 %all
}
