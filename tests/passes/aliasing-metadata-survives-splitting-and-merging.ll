; PASSES: function(sroa,instcombine,simplifycfg<sink-common-insts>,memcpyopt,dse),argpromotion
target datalayout = "e-i64:64"

define float @split_copy(ptr %from) {
  %slot = alloca { i32, float }
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 8, i1 false), !tbaa.struct !8, !noalias !11, !llvm.access.group !12
  %field = getelementptr i8, ptr %slot, i64 4
  %x = load float, ptr %field
  ret float %x
}

; An integer that spans both fields has the type of neither.
define void @small_copies(ptr %to, ptr %other, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false), !tbaa.struct !8
  call void @llvm.memcpy.p0.p0.i64(ptr %other, ptr %from, i64 8, i1 false), !tbaa.struct !8, !alias.scope !11
  ret void
}

define void @shortened_fill(ptr %to) {
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 32, i1 false), !tbaa !5, !alias.scope !11
  store i64 1, ptr %to
  ret void
}

define void @forwarded_copy(ptr noalias %to, ptr noalias %between, ptr noalias %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %between, ptr %from, i64 32, i1 false), !tbaa !5, !llvm.access.group !12
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %between, i64 32, i1 false), !tbaa !5, !llvm.access.group !12
  ret void
}

define i16 @merged_loads(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %low = load i8, ptr %p, !tbaa !7, !noalias !11
  %high = load i8, ptr %q, !tbaa !7, !noalias !11
  %a = zext i8 %low to i16
  %b = zext i8 %high to i16
  %up = shl i16 %b, 8
  %r = or i16 %up, %a
  ret i16 %r
}

define void @merged_stores(ptr %p, i1 %c, i32 %x, i32 %y) {
  br i1 %c, label %left, label %right
left:
  store i32 %x, ptr %p, !tbaa !5, !alias.scope !11
  br label %join
right:
  store i32 %y, ptr %p, !tbaa !6
  br label %join
join:
  ret void
}

define internal i32 @loads_its_argument(ptr %p) {
  %x = load i32, ptr %p, !tbaa !5
  ret i32 %x
}

define i32 @promoted_argument(ptr %p) {
  %x = call i32 @loads_its_argument(ptr %p)
  ret i32 %x
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!5 = !{!2, !2, i64 0}
!6 = !{!3, !3, i64 0}
!7 = !{!1, !1, i64 0}
!8 = !{i64 0, i64 4, !5, i64 4, i64 4, !6}
!9 = distinct !{!9}
!10 = distinct !{!10, !9}
!11 = !{!10}
!12 = distinct !{}
