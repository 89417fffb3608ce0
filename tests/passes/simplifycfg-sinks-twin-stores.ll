; PASSES: simplifycfg<sink-common-insts>

define ptr @merge(i1 %is_left, ptr %to, ptr %left, i32 %a, i32 %b) {
  br i1 %is_left, label %first, label %second
first:
  store i32 %a, ptr %to, align 8
  %next = getelementptr i8, ptr %left, i64 4
  br label %join
second:
  store i32 %b, ptr %to, align 4
  br label %join
join:
  %rest = phi ptr [ %next, %first ], [ %left, %second ]
  ret ptr %rest
}

; The load may read what was stored.
define i32 @reread(i1 %is_left, ptr %to, ptr %other) {
  br i1 %is_left, label %first, label %second
first:
  store i32 1, ptr %to
  %seen = load i32, ptr %other
  br label %join
second:
  store i32 2, ptr %to
  br label %join
join:
  %result = phi i32 [ %seen, %first ], [ 0, %second ]
  ret i32 %result
}
