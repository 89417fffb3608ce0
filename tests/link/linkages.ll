; RUN: link -S linkages.part
; Each kind of symbol meets its like in the other module.

%Pair = type { i32, i32 }
%Node = type { ptr, i64 }
$shared = comdat any

@counter = internal global i64 5
@tentative = common global [4 x i32] zeroinitializer
@chosen = global i32 2
@pair = external global %Pair
@other_node = global %Node zeroinitializer
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 2, ptr @start, ptr null }]

define internal void @start() {
  %second = getelementptr %Pair, ptr @pair, i32 0, i32 1
  store ptr %second, ptr @counter
  ret void
}

define linkonce_odr i32 @shared() comdat {
  ret i32 2
}

define i32 @known() {
  ret i32 3
}

define void @elsewhere() {
  call i32 @shared()
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 7, !"highest", i32 2}
!1 = !{i32 5, !"list", !{!"second"}}
