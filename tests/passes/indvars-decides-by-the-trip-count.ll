; PASSES: indvars,instcombine,simplifycfg

declare void @use(i64)
declare void @fail(i64) noreturn

; The other counter limits this one, which is therefore never negative. That counter is then not needed.
define void @two_counters(i64 %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %left = phi i64 [ %n, %entry ], [ %fewer, %loop ]
  %is_negative = icmp slt i64 %i, 0
  %from_end = add i64 %i, %n
  %index = select i1 %is_negative, i64 %from_end, i64 %i
  %wrapped = srem i64 %i, %n
  call void @use(i64 %index)
  call void @use(i64 %wrapped)
  %next = add i64 %i, 1
  %fewer = add nsw i64 %left, -1
  %more = icmp sgt i64 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; `2 * i + 1` is in bounds and cannot overflow, but `2 * i + 2` may be out of bounds.
define void @pairs(i64 %length) {
entry:
  %half = lshr i64 %length, 1
  %any = icmp ne i64 %half, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %checked = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %i, i64 2)
  %even = extractvalue { i64, i1 } %checked, 0
  %overflows = extractvalue { i64, i1 } %checked, 1
  br i1 %overflows, label %overflow, label %first
first:
  %odd = add i64 %even, 1
  %first_fits = icmp ult i64 %odd, %length
  br i1 %first_fits, label %second, label %first_fails
second:
  %least = call i64 @llvm.umin.i64(i64 %odd, i64 %length)
  call void @use(i64 %least)
  %beyond = add i64 %even, 2
  %second_fits = icmp ult i64 %beyond, %length
  br i1 %second_fits, label %latch, label %second_fails
latch:
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %half
  br i1 %more, label %loop, label %done
overflow:
  call void @fail(i64 0)
  unreachable
first_fails:
  call void @fail(i64 1)
  unreachable
second_fails:
  call void @fail(i64 2)
  unreachable
done:
  ret void
}
