; PASSES: globalopt
; A wide atomic load may be an instruction that writes.

@lent = internal global i128 42, align 16
@placed = internal global i32 1 "data-section"="fast"
@copied = internal global i128 42, align 16

declare void @snapshot(ptr readonly captures(none))

define i32 @f(ptr %to) {
  call void @snapshot(ptr @lent)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr @copied, i64 16, i1 false)
  %value = load i32, ptr @placed
  ret i32 %value
}
