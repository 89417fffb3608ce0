; %dead only goes round the recursion, and no result is used in the end. The other functions keep their signatures.
; PASSES: deadargelim
; EXPECT: exit 6

@sum = internal global i32 0
@pointer = global ptr @addressed

define internal noundef i32 @inner(i32 returned %dead, i32 noundef %n) {
  %old = load i32, ptr @sum
  %new = add i32 %old, %n
  store i32 %new, ptr @sum
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %m = sub i32 %n, 1
  %r = call i32 @inner(i32 %dead, i32 %m)
  ret i32 %r
end:
  ret i32 %dead
}

define internal i32 @outer(i32 %dead, i32 %n) {
  %r = call i32 @inner(i32 noundef %dead, i32 %n), !range !{i32 0, i32 100}
  ret i32 %r
}

define internal void @addressed(i32 %x) {
  ret void
}

define internal void @jumped_to(i32 %x) {
  ret void
}

define internal void @jumps(i32 %x) {
  musttail call void @jumped_to(i32 0)
  ret void
}

define i32 @main() {
  %unused = call i32 @outer(i32 9, i32 3)
  call void @addressed(i32 1)
  call void @jumps(i32 1)
  %sum = load i32, ptr @sum
  ret i32 %sum
}
