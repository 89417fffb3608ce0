; RUN: verify
define i32 @count() {
entry:
  br label %loop
loop:
  %i = add i32 %i, 1  ; <- ERROR
  %more = icmp ult i32 %i, 10
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}
