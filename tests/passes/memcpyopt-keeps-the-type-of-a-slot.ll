; EXPECT: exit 64
; PASSES: memcpyopt,always-inline,gvn,dse
; If the slots became one, no copy would stand between the store of a float and the load of an integer, whose tags say
; that they are apart.

define internal void @set(ptr captures(none) %floats, i64 %index) alwaysinline {
  %at = getelementptr float, ptr %floats, i64 %index
  store float 2.0, ptr %at, !tbaa !0
  ret void
}

define internal i32 @get(ptr captures(none) %integers, i64 %index) alwaysinline {
  %at = getelementptr i32, ptr %integers, i64 %index
  %bits = load i32, ptr %at, !tbaa !1
  ret i32 %bits
}

define i32 @bits_of_two(i64 %index) noinline {
  %floats = alloca [8 x float]
  %integers = alloca [8 x i32]
  call void @set(ptr %floats, i64 %index)
  call void @llvm.memcpy.p0.p0.i64(ptr %integers, ptr %floats, i64 32, i1 false)
  %bits = call i32 @get(ptr %integers, i64 %index)
  ret i32 %bits
}

define i32 @main() {
  %bits = call i32 @bits_of_two(i64 3)
  %top = lshr i32 %bits, 24
  ret i32 %top
}

!0 = !{!2, !2, i64 0}
!1 = !{!3, !3, i64 0}
!2 = !{!"float", !4, i64 0}
!3 = !{!"int", !4, i64 0}
!4 = !{!"root"}
