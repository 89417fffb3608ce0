; PASSES: indvars,loop-deletion,instcombine,simplifycfg
; EXPECT: exit 0

define i64 @triangle(i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %triple = mul nsw i32 %i, 3
  %term = add nsw i32 %triple, 1
  %wide = sext i32 %term to i64
  %more = add nsw i64 %sum, %wide
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i64 [ 0, %entry ], [ %more, %loop ]
  ret i64 %result
}

; The sum wraps, and a count of 0 means 256.
define i8 @squares(i8 %count) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %square = mul i8 %i, %i
  %more = add i8 %sum, %square
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret i8 %more
}

; An odd bound is never met, so the loop stays.
define i8 @may_not_end(i8 %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %again = icmp ne i8 %next, %bound
  br i1 %again, label %loop, label %done
done:
  ret i8 %i
}

define i32 @main() {
  %a = call i64 @triangle(i32 100000)
  %b = call i8 @squares(i8 0)
  %c = call i8 @squares(i8 200)
  %a_is_wrong = icmp ne i64 %a, 14999950000
  %b_is_wrong = icmp ne i8 %b, -128
  %c_is_wrong = icmp ne i8 %c, -84
  %either = or i1 %a_is_wrong, %b_is_wrong
  %any = or i1 %either, %c_is_wrong
  %status = zext i1 %any to i32
  ret i32 %status
}
