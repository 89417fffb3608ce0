; Only the first test can succeed, so one branch is left, and the calls with 2 and 3 go.
; PASSES: simplifycfg

declare void @step(i32)

define void @thrice(i32 noundef %x) {
entry:
  %a = icmp eq i32 %x, 7
  br i1 %a, label %one, label %second
second:
  %b = icmp eq i32 %x, 7
  br i1 %b, label %two, label %third
third:
  %c = icmp eq i32 %x, 7
  br i1 %c, label %three, label %none
one:
  call void @step(i32 1)
  ret void
two:
  call void @step(i32 2)
  ret void
three:
  call void @step(i32 3)
  ret void
none:
  ret void
}
