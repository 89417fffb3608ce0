; EXPECT: exit 5
; PASSES: gvn
; Each cell gets either 9 or a copy of the cell before it. That is the load's own value, but at another address.

define i32 @last_cell(ptr %cells, i1 %resets) noinline {
entry:
  store i32 5, ptr %cells
  br label %loop
loop:
  %cell = phi ptr [ %cells, %entry ], [ %next, %latch ]
  %count = phi i32 [ 0, %entry ], [ %more, %latch ]
  %value = load i32, ptr %cell
  %next = getelementptr i32, ptr %cell, i64 1
  br i1 %resets, label %reset, label %copy
reset:
  store i32 9, ptr %next
  br label %latch
copy:
  store i32 %value, ptr %next
  br label %latch
latch:
  %more = add i32 %count, 1
  %again = icmp ult i32 %more, 3
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %value
}

define i32 @main() {
  %cells = alloca [4 x i32]
  %value = call i32 @last_cell(ptr %cells, i1 false)
  ret i32 %value
}
