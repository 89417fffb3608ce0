; PASSES: loop-idiom
; EXPECT: exit 7
; The counter meets its bound only after it has wrapped.

@a = global [8 x i8] zeroinitializer
define i32 @main() {
entry:
  br label %l
l:
  %p = phi ptr [ @a, %entry ], [ %q, %l ]
  %s = phi i64 [ 0, %entry ], [ %t, %l ]
  store i8 7, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %t = add i64 %s, 6917529027641081856
  %c = icmp ne i64 %t, -9223372036854775808
  br i1 %c, label %l, label %e
e:
  %v = load volatile i8, ptr getelementptr (i8, ptr @a, i64 3)
  %r = zext i8 %v to i32
  ret i32 %r
}
