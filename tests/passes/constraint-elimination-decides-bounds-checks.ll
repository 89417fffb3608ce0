; PASSES: constraint-elimination

declare void @fail() noreturn
declare i64 @llvm.umin.i64(i64, i64)

; Both checks go: the index is below the lesser of the lengths.
define void @shorter(i64 %first, i64 %second) {
entry:
  %count = call i64 @llvm.umin.i64(i64 %first, i64 %second)
  %any = icmp ne i64 %count, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %in_first = icmp ult i64 %i, %first
  br i1 %in_first, label %other, label %bad
other:
  %in_second = icmp ult i64 %i, %second
  br i1 %in_second, label %latch, label %bad
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
bad:
  call void @fail()
  unreachable
done:
  ret void
}

; The check goes, because the counter is never zero.
define void @backwards(i64 %length) {
entry:
  %any = icmp ne i64 %length, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ %length, %entry ], [ %previous, %latch ]
  %previous = add i64 %i, -1
  %inside = icmp ult i64 %previous, %length
  br i1 %inside, label %latch, label %bad
latch:
  %more = icmp ne i64 %previous, 0
  br i1 %more, label %loop, label %done
bad:
  call void @fail()
  unreachable
done:
  ret void
}

; The check stays: by steps of two, the counter may miss zero and wrap.
define void @backwards_by_two(i64 %length) {
entry:
  %any = icmp ne i64 %length, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ %length, %entry ], [ %previous, %latch ]
  %previous = add i64 %i, -2
  %inside = icmp ult i64 %previous, %length
  br i1 %inside, label %latch, label %bad
latch:
  %more = icmp ne i64 %previous, 0
  br i1 %more, label %loop, label %done
bad:
  call void @fail()
  unreachable
done:
  ret void
}

; The check stays, because the sum may wrap.
define void @wrapping(i64 %i, i64 %length) {
  %end = add i64 %i, 4
  %fits = icmp ule i64 %end, %length
  br i1 %fits, label %check, label %done
check:
  %inside = icmp ult i64 %i, %length
  br i1 %inside, label %done, label %bad
bad:
  call void @fail()
  unreachable
done:
  ret void
}

; The check stays, because the bound is another in each iteration.
define void @changing_bound(ptr %length) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %bound = load volatile i64, ptr %length
  %inside = icmp ule i64 %i, %bound
  br i1 %inside, label %latch, label %bad
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ule i64 %next, %bound
  br i1 %more, label %loop, label %done
bad:
  call void @fail()
  unreachable
done:
  ret void
}
