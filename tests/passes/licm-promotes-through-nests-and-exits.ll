; EXPECT: exit 39
; PASSES: licm
@fixed = constant i32 9

; The total stays in a register through both loops, and starts as what was stored.
define void @nest(ptr %total, i32 %n) {
entry:
  store i32 5, ptr %total
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  %old = load i32, ptr %total
  %new = add i32 %old, %j
  store i32 %new, ptr %total
  %j.next = add i32 %j, 1
  %j.more = icmp ult i32 %j.next, %n
  br i1 %j.more, label %inner, label %latch
latch:
  %i.next = add i32 %i, 1
  %i.more = icmp ult i32 %i.next, %n
  br i1 %i.more, label %outer, label %exit
exit:
  ret void
}

; The first exit may come before any store, so its store is conditional.
define void @checked(ptr align 4 dereferenceable(4) %total, i32 %limit) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %inside = icmp ult i32 %i, %limit
  br i1 %inside, label %body, label %failed
body:
  %old = load i32, ptr %total, !tbaa !3
  %new = add i32 %old, 2
  store i32 %new, ptr %total, !tbaa !3
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %exit
failed:
  ret void
exit:
  ret void
}

; A store of another type comes first in each iteration, and so cannot be the last to that address.
define void @other_type_first(ptr %last, ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr float, ptr %out, i64 %i
  store float 1.0, ptr %p, !tbaa !4
  %narrow = trunc i64 %i to i32
  store i32 %narrow, ptr %last, !tbaa !3
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
  %total = alloca i32
  call void @nest(ptr %total, i32 3)
  call void @checked(ptr @fixed, i32 0)
  call void @checked(ptr %total, i32 0)
  call void @checked(ptr %total, i32 3)
  call void @checked(ptr %total, i32 9)
  %a = load i32, ptr %total
  %b = load i32, ptr @fixed
  %r = add i32 %a, %b
  ret i32 %r
}

!0 = !{!"types"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
