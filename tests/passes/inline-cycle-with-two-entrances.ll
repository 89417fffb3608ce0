; PASSES: inline
; EXPECT: exit 25
; With a known condition, `%a` is first reached from a block that comes after it.

define internal i32 @f(i1 %c, i32 %n) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = phi i32 [ 0, %entry ], [ %y1, %b ]
  %d = icmp sgt i32 %x, %n
  br i1 %d, label %out, label %b
b:
  %y = phi i32 [ 1, %entry ], [ %x, %a ]
  %y1 = add i32 %y, 3
  br label %a
out:
  ret i32 %x
}
define i32 @main() {
  %r = call i32 @f(i1 false, i32 10)
  %s = call i32 @f(i1 true, i32 10)
  %t = add i32 %r, %s
  ret i32 %t
}
