; `%next` only goes back to its phi from a block that cannot be reached. It is no step, and stays before the call.
; PASSES: sink

define i32 @again(i1 %stays) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 1, %loop ], [ %next, %dead ]
  br i1 %stays, label %loop, label %exit
exit:
  %next = add i32 %i, 1
  %result = musttail call i32 @again(i1 %stays)
  ret i32 %result
dead:
  br label %loop
}
