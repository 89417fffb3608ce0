; EXPECT: exit 7
; The counter goes 1, 2, 0.
define i32 @main() {
entry:
  br label %loop
loop:
  %counter = phi i32 [ 1, %entry ], [ %lower, %down ], [ %higher, %up ]
  %is.zero = icmp eq i32 %counter, 0
  br i1 %is.zero, label %zero, label %check
check:
  %is.negative = icmp slt i32 %counter, 0
  br i1 %is.negative, label %negative, label %choose
choose:
  %is.one = icmp eq i32 %counter, 1
  br i1 %is.one, label %up, label %down
up:
  %higher = add nuw nsw i32 %counter, 1
  store volatile i32 1, ptr @trace
  br label %loop
down:
  %lower = add nsw i32 %counter, -2
  store volatile i32 2, ptr @trace
  br label %loop
zero:
  ret i32 7
negative:
  ret i32 1
}

@trace = global i32 0
