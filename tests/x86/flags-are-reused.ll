; RUN: llc -O2 -o -

; One comparison serves both selects, and the test after `and` is left out.
define i64 @reused(i64 %a, i64 %b, i64 %c, i64 %d) nounwind {
  %is_less = icmp ult i64 %a, %b
  %first = select i1 %is_less, i64 %c, i64 %a
  %second = select i1 %is_less, i64 %d, i64 %b
  %both = and i64 %first, %second
  %is_zero = icmp eq i64 %both, 0
  br i1 %is_zero, label %fail, label %done
fail:
  unreachable
done:
  ret i64 %both
}

; A sum's overflow flag is not a test's.
define i32 @signed(i32 %a, i32 %b) nounwind {
  %difference = sub i32 %a, %b
  %is_positive = icmp sgt i32 %difference, 0
  br i1 %is_positive, label %done, label %fail
fail:
  unreachable
done:
  ret i32 %difference
}
