; A step that the loop has not taken may be poison, and so would zero times that be. The second function takes it.
; PASSES: indvars
; EXPECT: exit 14
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @before(i32 %step, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 5, %entry ], [ %sum.next, %loop ]
  %sum.next = add i32 %sum, %step
  %i.next = add i32 %i, 1
  %more = icmp ne i32 %i, %count
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum
}

define i32 @after(i32 %factor, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %term = mul i32 %i, %factor
  %sum.next = add i32 %sum, %term
  %i.next = add i32 %i, 1
  %more = icmp ne i32 %i, %count
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum.next
}

define i32 @main() {
  %first = call i32 @before(i32 poison, i32 0)
  %second = call i32 @after(i32 3, i32 2)
  %both = add i32 %first, %second
  ret i32 %both
}
