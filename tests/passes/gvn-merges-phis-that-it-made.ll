; PASSES: gvn
; EXPECT: exit 14
; Both loads need the same phi in %latch, which the walk reaches later. There it removes one of the two.

@first = global i32 0
@second = global i32 0

define i32 @sum(i32 %x, i1 %which) noinline {
entry:
  store i32 0, ptr @first
  store i32 0, ptr @second
  %next = add i32 %x, 1
  br label %header

header:
  %a = load i32, ptr @first
  %b = load i32, ptr @second
  %sum = add i32 %a, %b
  %again = icmp eq i32 %sum, 0
  br i1 %again, label %body, label %exit

body:
  br i1 %which, label %left, label %right

left:
  store i32 %next, ptr @first
  store i32 %next, ptr @second
  br label %latch

right:
  store i32 %next, ptr @second
  store i32 %next, ptr @first
  br label %latch

latch:
  br label %header

exit:
  ret i32 %sum
}

define i32 @main() {
  %sum = call i32 @sum(i32 6, i1 true)
  ret i32 %sum
}
