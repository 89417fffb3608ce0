; PASSES: loop-reduce
; EXPECT: exit 0
target triple = "x86_64-unknown-linux-gnu"

@numbers = global [16 x i32] [i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15]

; The product becomes a sum, and the narrow counter counts down.
define i32 @column(ptr %matrix, i64 %width, i32 %rows) {
entry:
  br label %loop
loop:
  %row = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %wide = sext i32 %row to i64
  %index = mul nsw i64 %wide, %width
  %at = getelementptr inbounds i32, ptr %matrix, i64 %index
  %value = load i32, ptr %at
  %total = add i32 %sum, %value
  %next = add nsw i32 %row, 1
  %more = icmp slt i32 %next, %rows
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

; Offsets become displacements from one index, which the test moves to.
define i32 @pairs(ptr %left, ptr %right, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %even = shl i64 %i, 2
  %odd = or disjoint i64 %even, 1
  %first.at = getelementptr inbounds i32, ptr %left, i64 %even
  %second.at = getelementptr inbounds i32, ptr %right, i64 %odd
  %first = load i32, ptr %first.at
  %second = load i32, ptr %second.at
  %product = mul i32 %first, %second
  %total = add i32 %sum, %product
  %next = add nuw i64 %i, 1
  %is.last = icmp eq i64 %next, %count
  br i1 %is.last, label %done, label %loop
done:
  ret i32 %total
}

; With another exit the count may be so large that a longer stride would wrap round. Values are also needed after the loop.
define i64 @search(ptr %array, i64 %limit, i32 %key) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %four = shl i64 %i, 2
  %index = add i64 %four, 1
  %at = getelementptr i32, ptr %array, i64 %index
  %value = load i32, ptr %at
  %is.found = icmp eq i32 %value, %key
  br i1 %is.found, label %done, label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %limit
  br i1 %more, label %loop, label %done
done:
  %result = phi i64 [ %index, %loop ], [ %four, %latch ]
  ret i64 %result
}

; A pointer that is not always used may be poison, and so cannot decide when the loop ends. The counter runs 256 times.
define i32 @optional(ptr %maybe, i1 %is.given, i8 %count) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %at = phi ptr [ %maybe, %entry ], [ %further, %latch ]
  %mixed = phi i32 [ 1, %entry ], [ %new, %latch ]
  br i1 %is.given, label %write, label %latch
write:
  store i8 0, ptr %at
  br label %latch
latch:
  %new = mul i32 %mixed, 3
  %further = getelementptr i8, ptr %at, i64 1
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret i32 %new
}

; Nothing is to be gained.
define void @plain(ptr %array, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %array, i64 %i
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  %three.rows = call i32 @column(ptr @numbers, i64 5, i32 3)
  %one.row = call i32 @column(ptr @numbers, i64 99, i32 -7)
  %pairs = call i32 @pairs(ptr @numbers, ptr @numbers, i64 4)
  %found = call i64 @search(ptr @numbers, i64 u0x1000000000000001, i32 9)
  %missed = call i64 @search(ptr @numbers, i64 4, i32 2)
  %power = call i32 @optional(ptr poison, i1 false, i8 0)
  %wrong.1 = xor i32 %three.rows, 15
  %wrong.2 = xor i32 %pairs, 248
  %wrong.3 = xor i32 %power, 120648705
  %both = mul i64 %found, %missed
  %narrow = trunc i64 %both to i32
  %wrong.4 = xor i32 %narrow, 108
  %some = or i32 %wrong.1, %wrong.2
  %more = or i32 %some, %wrong.3
  %most = or i32 %more, %wrong.4
  %all = or i32 %most, %one.row
  %is.wrong = icmp ne i32 %all, 0
  %status = zext i1 %is.wrong to i32
  ret i32 %status
}
