; PASSES: licm
; EXPECT: exit 8
; The stores have different types, but the load may see either.

define i32 @f(ptr %p, ptr %q, i32 %n) noinline {
entry:
  br label %l
l:
  %i = phi i32 [ 0, %entry ], [ %j, %l ]
  store i32 %i, ptr %p, !tbaa !3
  store float 0x36D0000000000000, ptr %q, !tbaa !4
  %v = load i32, ptr %p
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %l, label %e
e:
  ret i32 %v
}
define i32 @main() {
  %a = alloca i32
  %r = call i32 @f(ptr %a, ptr %a, i32 3)
  ret i32 %r
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
