; EXPECT: exit 6
; PASSES: gvn
; The load that is added for the back edge comes after the call, so it cannot stand for `%second`.

@count = global i32 0

declare void @exit(i32)

define void @step(i32 %sum) noinline {
  %last = icmp eq i32 %sum, 6
  br i1 %last, label %stop, label %more
stop:
  call void @exit(i32 %sum)
  unreachable
more:
  %old = load i32, ptr @count
  %new = add i32 %old, 1
  store i32 %new, ptr @count
  ret void
}

define i32 @main() {
entry:
  store i32 1, ptr @count
  br label %loop
loop:
  %first = load i32, ptr @count
  %second = load i32, ptr @count
  %sum = add i32 %first, %second
  call void @step(i32 %sum)
  br label %loop
}
