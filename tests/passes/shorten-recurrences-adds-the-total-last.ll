; The sum of the terms wraps, although no partial total does. A partial total that is stored has to stay.
; PASSES: shorten-recurrences
; EXPECT: exit 64

define i8 @plain(i8 %a, i8 %b, i8 %c, ptr %p) {
entry:
  br label %loop
loop:
  %total = phi i8 [ -120, %entry ], [ %third, %loop ]
  %more = phi i1 [ true, %entry ], [ false, %loop ]
  %first = add nsw i8 %a, %total
  %second = add nsw i8 %first, %b
  %third = add nsw i8 %c, %second
  br i1 %more, label %loop, label %done
done:
  ret i8 %third
}

define i8 @stored(i8 %a, i8 %b, i8 %c, ptr %p) {
entry:
  br label %loop
loop:
  %total = phi i8 [ -120, %entry ], [ %third, %loop ]
  %more = phi i1 [ true, %entry ], [ false, %loop ]
  %first = add nsw i8 %a, %total
  %second = add nsw i8 %first, %b
  %third = add nsw i8 %c, %second
  store i8 %second, ptr %p
  br i1 %more, label %loop, label %done
done:
  ret i8 %third
}

define i32 @main() {
  %slot = alloca i8
  %x = call i8 @plain(i8 70, i8 70, i8 -60, ptr %slot)
  %y = call i8 @stored(i8 70, i8 2, i8 0, ptr %slot)
  %sum = add i8 %x, %y
  %status = zext i8 %sum to i32
  ret i32 %status
}
