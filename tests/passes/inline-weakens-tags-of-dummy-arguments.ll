; EXPECT: exit 42
; PASSES: inline,gvn
; Flang's tags tell the dummy arguments of one call apart. Here the second call writes as `a` what the others read as `b`.
@x = global [4 x i32] [i32 0, i32 10, i32 0, i32 32]
@one = global i64 1

define internal void @add(ptr noalias %a, ptr noalias %b) {
  %old = load i32, ptr %a, !tbaa !5
  %step = load i32, ptr %b, !tbaa !6
  %sum = add i32 %old, %step
  store i32 %sum, ptr %a, !tbaa !5
  ret void
}

define i32 @main() {
  %j = load volatile i64, ptr @one
  %k = load volatile i64, ptr @one
  %read = getelementptr i32, ptr @x, i64 %j
  %written = getelementptr i32, ptr @x, i64 %k
  %result = getelementptr i32, ptr @x, i64 2
  %last = getelementptr i32, ptr @x, i64 3
  call void @add(ptr @x, ptr %read)
  call void @add(ptr %written, ptr %last)
  call void @add(ptr %result, ptr %read)
  %code = load i32, ptr %result
  ret i32 %code
}

!0 = !{!"Flang function root add"}
!1 = !{!"any data access", !0, i64 0}
!2 = !{!"dummy arg data", !1, i64 0}
!3 = !{!"dummy arg data/a", !2, i64 0}
!4 = !{!"dummy arg data/b", !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!4, !4, i64 0}
