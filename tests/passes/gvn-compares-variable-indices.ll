; PASSES: gvn
; The load goes from each function whose name starts with `apart`, and from no other.

define i32 @apart_by_one(ptr %a, i64 %i, i64 %j, i32 %k) {
  %next = add i64 %i, 1
  %p = getelementptr i32, ptr %a, i64 %i
  %q = getelementptr i32, ptr %a, i64 %next
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @half_a_step(ptr %a, i64 %i, i64 %j, i32 %k) {
  %next = add i64 %i, 1
  %p = getelementptr i16, ptr %a, i64 %i
  %q = getelementptr i16, ptr %a, i64 %next
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @apart_when_extended(ptr %a, i64 %i, i64 %j, i32 %k) {
  %next = add nsw i32 %k, -1
  %wide = sext i32 %next to i64
  %p = getelementptr i32, ptr %a, i32 %k
  %q = getelementptr i32, ptr %a, i64 %wide
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @wraps_before_it_is_extended(ptr %a, i64 %i, i64 %j, i32 %k) {
  %byte = trunc i32 %k to i8
  %next = add i8 %byte, 127
  %p = getelementptr i8, ptr %a, i8 %byte
  %far = getelementptr i8, ptr %a, i8 %next
  %q = getelementptr i8, ptr %far, i64 129
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @apart_as_even_and_odd(ptr %a, i64 %i, i64 %j, i32 %k) {
  %even = shl i64 %i, 1
  %twice = shl i64 %j, 1
  %odd = or disjoint i64 %twice, 1
  %p = getelementptr i32, ptr %a, i64 %even
  %q = getelementptr i32, ptr %a, i64 %odd
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @apart_as_members(ptr %a, i64 %i, i64 %j, i32 %k) {
  %p = getelementptr inbounds [3 x i32], ptr %a, i64 %i, i64 0
  %q = getelementptr inbounds [3 x i32], ptr %a, i64 %j, i64 2
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @members_that_may_wrap(ptr %a, i64 %i, i64 %j, i32 %k) {
  %p = getelementptr [3 x i32], ptr %a, i64 %i, i64 0
  %q = getelementptr [3 x i32], ptr %a, i64 %j, i64 2
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @apart_below_a_rising_pointer(ptr %a, ptr %end) {
entry:
  store i32 1, ptr %a
  %start = getelementptr inbounds i8, ptr %a, i64 4
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i32 2, ptr %p
  %next = getelementptr inbounds i8, ptr %p, i64 4
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  %r = load i32, ptr %a
  ret i32 %r
}
