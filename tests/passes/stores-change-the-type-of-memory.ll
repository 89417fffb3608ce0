; EXPECT: exit 94

@cell = global i64 0
@where = global ptr @cell

define i64 @same_bits(ptr %p, ptr %q) noinline {
  store i64 1, ptr %p, !tbaa !3
  store i64 42, ptr %q, !tbaa !4
  store i64 42, ptr %q, !tbaa !3
  %last = load i64, ptr %p, !tbaa !3
  ret i64 %last
}

define void @again(ptr %p, ptr %q) noinline {
  store i64 2, ptr %p, !tbaa !3
  store i64 7, ptr %q, !tbaa !4
  store i64 2, ptr %p, !tbaa !3
  ret void
}

define void @in_a_loop(ptr %p, ptr %q, i64 %count) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %p, !tbaa !3
  %at = getelementptr i64, ptr %q, i64 %i
  store i64 50, ptr %at, !tbaa !4
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  %p = load volatile ptr, ptr @where
  %q = load volatile ptr, ptr @where
  %first = call i64 @same_bits(ptr %p, ptr %q)
  call void @again(ptr %p, ptr %q)
  %second = load i64, ptr @cell
  call void @in_a_loop(ptr %p, ptr %q, i64 1)
  %third = load i64, ptr @cell
  %both = add i64 %first, %second
  %all = add i64 %both, %third
  %status = trunc i64 %all to i32
  ret i32 %status
}

!0 = !{!"root"}
!1 = !{!"long", !0, i64 0}
!2 = !{!"long long", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
