; PASSES: gvn

declare void @grow(ptr)
declare void @use(i64)

; One load goes on the edge from the invoke, and one phi serves both loads.
define void @reloads_only_after_the_call(ptr %vector, i1 %is_full, i1 %twice) personality ptr null {
entry:
  store i64 1, ptr %vector
  br i1 %is_full, label %slow, label %join
slow:
  invoke void @grow(ptr %vector) to label %join unwind label %pad
join:
  %first = load i64, ptr %vector
  br i1 %twice, label %again, label %exit
again:
  %second = load i64, ptr %vector
  call void @use(i64 %second)
  br label %exit
exit:
  call void @use(i64 %first)
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

define i64 @chooses_between_values(ptr %p, ptr %q) {
  %a = load i64, ptr %p
  %b = load i64, ptr %q
  %is_less = icmp ult i64 %a, %b
  %least = select i1 %is_less, ptr %p, ptr %q
  %value = load i64, ptr %least
  ret i64 %value
}
