; RUN: llc -O2 -o -
; The pad follows an exit that has no frame. Unwinders are told of the pad's frame before its `endbr64`, not after.

declare void @work()
declare i32 @personality(...)

define i32 @early(i1 %is_busy) uwtable personality ptr @personality {
  br i1 %is_busy, label %busy, label %idle
idle:
  ret i32 0
busy:
  invoke void @work() to label %done unwind label %pad
done:
  ret i32 1
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
