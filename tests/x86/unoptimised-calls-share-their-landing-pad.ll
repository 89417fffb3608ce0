; RUN: llc -O0 -o -
; The exception arrives in its registers, and the first result goes to the second call without a spill.

declare i32 @rust_eh_personality(...)
declare ptr @step(ptr)
declare void @clean_up(ptr)

define ptr @twice(ptr %start) personality ptr @rust_eh_personality {
  %first = invoke ptr @step(ptr %start) to label %again unwind label %pad

again:
  %second = invoke ptr @step(ptr %first) to label %done unwind label %pad

done:
  ret ptr %second

pad:
  %caught = landingpad { ptr, i32 } cleanup
  %exception = extractvalue { ptr, i32 } %caught, 0
  call void @clean_up(ptr %exception)
  unreachable
}
