; `%new` reaches `%either` twice: as it is now, when `%a` is small, and through `%old` from when `%a` was large.
; EXPECT: exit 1

@seen = global i32 0

define i32 @pick(i32 %start, i1 %takes_a, i1 %takes_old) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ 0, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %a = xor i32 %i, 1
  %new = select i1 %takes_a, i32 %a, i32 1
  %is_small = icmp ult i32 %a, 10
  br i1 %is_small, label %small, label %loop
small:
  br i1 %takes_old, label %other, label %join
other:
  store volatile i32 0, ptr @seen
  br label %join
join:
  %either = phi i32 [ %new, %small ], [ %old, %other ]
  %is_large = icmp ugt i32 %either, 50
  %result = zext i1 %is_large to i32
  ret i32 %result
}

define i32 @main() {
  %result = call i32 @pick(i32 100, i1 true, i1 true)
  ret i32 %result
}
