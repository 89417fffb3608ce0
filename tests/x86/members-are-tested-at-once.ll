; RUN: llc -O2 -o -
; EXPECT: exit 4
; THUMB: exit 4

define i32 @is_space(i8 %byte) noinline nounwind {
entry:
  %is.blank = icmp eq i8 %byte, 32
  %from.tab = add i8 %byte, -9
  %is.control = icmp ult i8 %from.tab, 3
  %is.space = select i1 %is.blank, i1 true, i1 %is.control
  br i1 %is.space, label %done, label %other
other:
  br label %done
done:
  %result = phi i32 [ 1, %entry ], [ 0, %other ]
  ret i32 %result
}

define i32 @main() nounwind {
entry:
  br label %loop
loop:
  %byte = phi i8 [ 0, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %total, %loop ]
  %one = call i32 @is_space(i8 %byte)
  %total = add i32 %count, %one
  %next = add i8 %byte, 1
  %more = icmp ne i8 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
