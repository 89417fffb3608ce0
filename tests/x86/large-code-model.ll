; EXPECT: exit 42
; STDOUT: far

@text = private constant [4 x i8] c"far\00"
@copy = global [300 x i8] zeroinitializer
@scale = internal global double 28.0
@size = thread_local global i64 4

declare i32 @puts(ptr)

define internal i32 @scaled() noinline {
  %scale = load volatile double, ptr @scale
  %product = fmul double %scale, 1.5
  %whole = fptosi double %product to i32
  ret i32 %whole
}

define i32 @main() {
  %size = load volatile i64, ptr @size
  call void @llvm.memcpy(ptr @copy, ptr @text, i64 %size, i1 false)
  call i32 @puts(ptr @copy)
  %status = tail call i32 @scaled()
  ret i32 %status
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"Code Model", i32 4}
!1 = !{i32 1, !"Large Data Threshold", i64 0}
