; VERDICT: proved
; An overflowing add is only poison, and the select drops it when that arm is not chosen.

define i32 @src(i32 %x, i32 %limit) {
entry:
  %room = icmp ult i32 %x, %limit
  br i1 %room, label %bump, label %join
bump:
  %next = add nuw i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %next, %bump ], [ 0, %entry ]
  ret i32 %r
}

define i32 @tgt(i32 %x, i32 %limit) {
entry:
  %room = icmp ult i32 %x, %limit
  %next = add nuw i32 %x, 1
  %r = select i1 %room, i32 %next, i32 0
  ret i32 %r
}
