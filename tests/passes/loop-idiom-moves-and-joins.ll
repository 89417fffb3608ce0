; PASSES: loop-idiom,loop-deletion,simplifycfg,dce
; EXPECT: exit 0

; Each byte is read before it is overwritten.
define void @down(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %a, i64 %next
  %to = getelementptr i8, ptr %a, i64 %i
  %value = load i8, ptr %from
  store i8 %value, ptr %to
  %again = icmp ne i64 %next, 3
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The same, backwards.
define void @up(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 7, %entry ], [ %next, %loop ]
  %next = add i64 %i, -1
  %from = getelementptr i8, ptr %a, i64 %next
  %to = getelementptr i8, ptr %a, i64 %i
  %value = load i8, ptr %from
  store i8 %value, ptr %to
  %again = icmp ne i64 %next, 4
  br i1 %again, label %loop, label %done
done:
  ret void
}

; This reads what it has written.
define void @spread(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %a, i64 %i
  %to = getelementptr i8, ptr %a, i64 %next
  %value = load i8, ptr %from
  store i8 %value, ptr %to
  %again = icmp ne i64 %next, 2
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The two fields leave no gap, and the other work stays.
define i32 @fields(ptr noalias %pairs, ptr noalias %numbers, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %second = getelementptr { i32, float }, ptr %pairs, i32 %i, i32 1
  store float 0.0, ptr %second
  %first = getelementptr { i32, float }, ptr %pairs, i32 %i, i32 0
  store i32 0, ptr %first
  %cell = getelementptr i32, ptr %numbers, i32 %i
  %number = load i32, ptr %cell
  %more = add i32 %sum, %number
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}

; The load may see what a later iteration clears.
define i8 @watched(ptr %a, ptr %watched, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %cell = getelementptr i8, ptr %a, i64 %i
  store i8 0, ptr %cell
  %value = load i8, ptr %watched
  %more = add i8 %sum, %value
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i8 %more
}

define i32 @main() {
  %bytes = alloca i64
  store i64 u0x0807060504030201, ptr %bytes
  call void @down(ptr %bytes)
  call void @up(ptr %bytes)
  call void @spread(ptr %bytes)
  %all = load i64, ptr %bytes
  %is_wrong = icmp ne i64 %all, u0x0706050504020202
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
