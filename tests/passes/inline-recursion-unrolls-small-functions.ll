; PASSES: inline-recursion
; EXPECT: exit 62

define i32 @doubles(i32 %n) {
entry:
  %is.zero = icmp eq i32 %n, 0
  br i1 %is.zero, label %base, label %inner
base:
  ret i32 1
inner:
  %less = add i32 %n, -1
  %half = call i32 @doubles(i32 %less)
  %whole = shl i32 %half, 1
  ret i32 %whole
}

define i32 @forbidden(i32 %n) noinline {
entry:
  %is.zero = icmp eq i32 %n, 0
  br i1 %is.zero, label %base, label %inner
base:
  ret i32 15
inner:
  %less = add i32 %n, -1
  %half = call i32 @forbidden(i32 %less)
  %whole = shl i32 %half, 1
  ret i32 %whole
}

define i32 @main() {
  %first = call i32 @doubles(i32 5)
  %second = call i32 @forbidden(i32 1)
  %status = add i32 %first, %second
  ret i32 %status
}
