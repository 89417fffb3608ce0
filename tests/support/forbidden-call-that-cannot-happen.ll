; RUN: llc -O0 -o /dev/null
; RUN: llc -O2 -o /dev/null

declare void @too_small() "dontcall-error"="the buffer is too small"

define ptr @checked(i64 %size) {
  %is_known = call i1 @llvm.is.constant.i64(i64 %size)
  br i1 %is_known, label %complain, label %done
complain:
  call void @too_small()
  br label %done
done:
  %result = phi ptr [ null, %complain ], [ @too_small, %0 ]
  ret ptr %result
}
