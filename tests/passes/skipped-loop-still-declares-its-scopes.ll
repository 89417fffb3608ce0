; EXPECT: exit 28
; PASSES: loop-deletion,loop-vectorize<force-width=4;force-interleave=1>,instcombine,simplifycfg,licm
; The scope begins anew in each round of the outer loop, also once the inner loop has gone. So the load stays.

define i32 @deleted(ptr align 4 dereferenceable(12) %p, ptr noalias %filled) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  br label %inner
inner:
  %k = phi i64 [ 0, %outer ], [ %k.next, %inner ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %k.next = add nuw nsw i64 %k, 1
  %more = icmp ult i64 %k.next, 8
  br i1 %more, label %inner, label %after
after:
  %is.first = icmp eq i64 %i, 0
  %at = getelementptr i32, ptr %p, i64 %i
  br i1 %is.first, label %latch, label %read
read:
  %value = load i32, ptr %p, !alias.scope !0
  br label %latch
latch:
  %seen = phi i32 [ 0, %after ], [ %value, %read ]
  store i32 7, ptr %at, !noalias !0
  %total = add i32 %sum, %seen
  %i.next = add i64 %i, 1
  %again = icmp ult i64 %i.next, 3
  br i1 %again, label %outer, label %exit
exit:
  ret i32 %total
}

define i32 @vectorised(ptr align 4 dereferenceable(12) %p, ptr noalias %filled) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  br label %inner
inner:
  %k = phi i64 [ 0, %outer ], [ %k.next, %inner ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %element = getelementptr inbounds i32, ptr %filled, i64 %k
  store i32 1, ptr %element
  %k.next = add nuw nsw i64 %k, 1
  %more = icmp ult i64 %k.next, 8
  br i1 %more, label %inner, label %after
after:
  %is.first = icmp eq i64 %i, 0
  %at = getelementptr i32, ptr %p, i64 %i
  br i1 %is.first, label %latch, label %read
read:
  %value = load i32, ptr %p, !alias.scope !0
  br label %latch
latch:
  %seen = phi i32 [ 0, %after ], [ %value, %read ]
  store i32 7, ptr %at, !noalias !0
  %total = add i32 %sum, %seen
  %i.next = add i64 %i, 1
  %again = icmp ult i64 %i.next, 3
  br i1 %again, label %outer, label %exit
exit:
  ret i32 %total
}

@first = global [3 x i32] zeroinitializer
@second = global [3 x i32] zeroinitializer
@filled = global [8 x i32] zeroinitializer

define i32 @main() {
  %x = call i32 @deleted(ptr @first, ptr @filled)
  %y = call i32 @vectorised(ptr @second, ptr @filled)
  %sum = add i32 %x, %y
  ret i32 %sum
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
