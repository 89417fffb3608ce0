; PASSES: gvn

declare void @grow(ptr)
declare void @use(i64)

; One load goes after the call, and one phi serves both loads.
define void @reloads_only_after_the_call(ptr %vector, i1 %is_full, i1 %twice) {
entry:
  store i64 1, ptr %vector
  br i1 %is_full, label %slow, label %join
slow:
  call void @grow(ptr %vector)
  br label %join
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
}

; `%length` can always be read, and `%unknown` cannot.
define void @only_the_first_leaves_the_loop(ptr noalias align 8 dereferenceable(8) %length, ptr noalias %unknown) {
entry:
  store i64 0, ptr %length
  store i64 0, ptr %unknown
  call void @grow(ptr captures(none) %length)
  call void @grow(ptr captures(none) %unknown)
  br label %loop
loop:
  call void @use(i64 0)
  %a = load i64, ptr %length
  %b = load i64, ptr %unknown
  %sum = add i64 %a, %b
  store i64 %sum, ptr %length
  store i64 %sum, ptr %unknown
  br label %loop
}

define i64 @chooses_between_values(ptr %p, ptr %q) {
  %a = load i64, ptr %p
  %b = load i64, ptr %q
  %is_less = icmp ult i64 %a, %b
  %least = select i1 %is_less, ptr %p, ptr %q
  %value = load i64, ptr %least
  ret i64 %value
}
