; A pointer that is returned may be written through by whoever gets it, also by a recursive call's caller.
; PASSES: function-attrs

declare void @note() cold
declare void @lend(ptr readonly captures(address, read_provenance))

define void @fills(ptr %p, ptr %unused, ptr byval(i8) %copy, i64 %n) {
entry:
  store i8 0, ptr %copy
  br label %loop
loop:
  %q = phi ptr [ %p, %entry ], [ %next, %loop ]
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  store i8 0, ptr %q
  %next = getelementptr i8, ptr %q, i64 1
  %j = add i64 %i, 1
  %done = icmp eq i64 %j, %n
  br i1 %done, label %end, label %loop
end:
  ret void
}

define ptr @returns(ptr %p) {
  ret ptr %p
}

define void @writes_the_result(ptr %p) {
  %q = call ptr @returns(ptr %p)
  store i8 0, ptr %q
  ret void
}

define ptr @writes_its_own_result(ptr %p, i1 %c) {
  br i1 %c, label %more, label %end
more:
  %q = call ptr @writes_its_own_result(ptr %p, i1 false)
  store i8 0, ptr %q
  br label %end
end:
  ret ptr %p
}

define void @lends(ptr %p) {
  call void @lend(ptr %p)
  ret void
}

define void @always_cold() {
  call void @note()
  ret void
}

define void @sometimes_cold(i1 %c) {
  br i1 %c, label %rare, label %end
rare:
  call void @note()
  br label %end
end:
  ret void
}
