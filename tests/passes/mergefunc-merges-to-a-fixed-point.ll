; Callers become equal once their callees are merged. The survivor keeps only the promises that both made, an exported
; duplicate becomes an alias, and a table names the survivor.
; PASSES: mergefunc
; EXPECT: exit 27

@table = internal constant [2 x ptr] [ptr @outer1, ptr @outer2]
@numbers = internal constant [4 x i32] [i32 1, i32 2, i32 2147483647, i32 4]

define internal i32 @outer1(ptr %p) unnamed_addr {
  %r = call i32 @inner1(ptr %p, i64 0)
  ret i32 %r
}

define internal i32 @outer2(ptr %p) unnamed_addr {
  %r = call i32 @inner2(ptr nonnull %p, i64 0)
  ret i32 %r
}

define internal i32 @inner1(ptr dereferenceable(16) %p, i64 %i) unnamed_addr {
  %q = getelementptr inbounds { i32, i32 }, ptr %p, i64 %i
  %x = load i32, ptr %q, !range !0, !noundef !{}
  %y = add nsw nuw i32 %x, 1
  ret i32 %y
}

define internal i32 @inner2(ptr dereferenceable(8) %p, i64 %i) unnamed_addr align 64 {
  %q = getelementptr inbounds i64, ptr %p, i64 %i
  %x = load i32, ptr %q, !noundef !{}
  %y = add nuw i32 %x, 1
  ret i32 %y
}

define dso_local i32 @exported(i32 %n) unnamed_addr {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %m = sub i32 %n, 1
  %r = call i32 @exported(i32 %m)
  %s = add i32 %r, %n
  ret i32 %s
end:
  ret i32 0
}

; Its address is never taken.
define internal i32 @only_called(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %m = sub i32 %n, 1
  %r = call i32 @only_called(i32 %m)
  %s = add i32 %r, %n
  ret i32 %s
end:
  ret i32 0
}

define i32 @main() {
  %second = load ptr, ptr getelementptr (i8, ptr @table, i64 8)
  %a = call i32 @outer1(ptr @numbers)
  %b = call i32 %second(ptr getelementptr (i8, ptr @numbers, i64 8))
  %c = call i32 @exported(i32 4)
  %d = call i32 @only_called(i32 5)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  %low = and i32 %sum, 255
  ret i32 %low
}

!0 = !{i32 0, i32 10}
