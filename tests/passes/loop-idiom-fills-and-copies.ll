; PASSES: loop-idiom,indvars,loop-deletion,instcombine,simplifycfg
; EXPECT: exit 26

@from = constant [4 x i16] [i16 1, i16 2, i16 3, i16 4]

; A count of 0 means 256, and the sum is needed afterwards.
define i32 @fill(ptr noundef %start, i8 noundef %count) {
entry:
  br label %loop
loop:
  %place = phi ptr [ %start, %entry ], [ %next, %loop ]
  %left = phi i8 [ %count, %entry ], [ %fewer, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  store i8 7, ptr %place
  %next = getelementptr i8, ptr %place, i64 1
  %fewer = add i8 %left, -1
  %more = add i32 %sum, 3
  %is_done = icmp eq i8 %fewer, 0
  br i1 %is_done, label %done, label %loop
done:
  ret i32 %more
}

define void @copy(ptr noalias %to, i64 noundef %count) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i16, ptr @from, i64 %index
  %target = getelementptr i16, ptr %to, i64 %index
  %value = load i16, ptr %source
  store i16 %value, ptr %target
  %next = add i64 %index, 1
  %again = icmp slt i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

; These may overlap, and then the first byte spreads.
define void @spread(ptr %to, ptr %from, i64 %count) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i8, ptr %from, i64 %index
  %target = getelementptr i8, ptr %to, i64 %index
  %value = load i8, ptr %source
  store i8 %value, ptr %target
  %next = add i64 %index, 1
  %again = icmp ne i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  %bytes = alloca [256 x i8], align 2
  %sum = call i32 @fill(ptr %bytes, i8 0)
  call void @copy(ptr %bytes, i64 -5)
  %second = getelementptr i8, ptr %bytes, i64 1
  call void @spread(ptr %second, ptr %bytes, i64 2)
  %third = getelementptr i8, ptr %bytes, i64 2
  %last = getelementptr i8, ptr %bytes, i64 255
  %one_and_seven = load i16, ptr %third
  %seven = load i8, ptr %last
  %a = zext i16 %one_and_seven to i32
  %b = zext i8 %seven to i32
  %c = add i32 %a, %b
  %d = add i32 %c, %sum
  %status = sub i32 %d, 2542
  ret i32 %status
}
