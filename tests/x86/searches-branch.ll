; A select that the next iteration's load waits for becomes a branch, unless it is unpredictable.
; RUN: llc -O2 -o -
; EXPECT: exit 33
target triple = "x86_64-unknown-linux-gnu"

@sorted = constant [6 x i32] [i32 1, i32 3, i32 5, i32 7, i32 9, i32 11]

define i64 @guessed(ptr %array, i64 %count, i32 %key) nounwind {
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %new.low, %loop ]
  %high = phi i64 [ %count, %entry ], [ %new.high, %loop ]
  %sum = add i64 %low, %high
  %middle = lshr i64 %sum, 1
  %at = getelementptr i32, ptr %array, i64 %middle
  %value = load i32, ptr %at
  %is.less = icmp slt i32 %value, %key
  %new.high = select i1 %is.less, i64 %high, i64 %middle
  %after = add i64 %middle, 1
  %new.low = select i1 %is.less, i64 %after, i64 %low
  %more = icmp ult i64 %new.low, %new.high
  br i1 %more, label %loop, label %done
done:
  ret i64 %new.low
}

define i64 @unpredictable(ptr %array, i64 %count, i32 %key) nounwind {
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %new.low, %loop ]
  %size = phi i64 [ %count, %entry ], [ %rest, %loop ]
  %half = lshr i64 %size, 1
  %middle = add i64 %low, %half
  %at = getelementptr i32, ptr %array, i64 %middle
  %value = load i32, ptr %at
  %is.greater = icmp sgt i32 %value, %key
  %new.low = select i1 %is.greater, i64 %low, i64 %middle, !unpredictable !{}
  %rest = sub i64 %size, %half
  %more = icmp ugt i64 %rest, 1
  br i1 %more, label %loop, label %done
done:
  ret i64 %new.low
}

define i32 @main() nounwind {
  %first = call i64 @guessed(ptr @sorted, i64 6, i32 6)
  %second = call i64 @unpredictable(ptr @sorted, i64 6, i32 8)
  %tens = mul i64 %first, 10
  %sum = add i64 %tens, %second
  %status = trunc i64 %sum to i32
  ret i32 %status
}
