; PASSES: tailcallelim<no-mark-calls>
; EXPECT: exit 37

; The sums are taken in another order, and so lose their flags.
define i32 @leaves(i32 %n) {
entry:
  %is.leaf = icmp slt i32 %n, 2
  br i1 %is.leaf, label %done, label %inner
inner:
  %one.less = add i32 %n, -1
  %left = call i32 @leaves(i32 %one.less)
  %two.less = add i32 %n, -2
  %right = call i32 @leaves(i32 %two.less)
  %both = add nsw i32 %left, %right
  %all = add nsw i32 %both, 1
  br label %done
done:
  %result = phi i32 [ %n, %entry ], [ %all, %inner ]
  ret i32 %result
}

; Only one operation can accumulate.
define i32 @mixed(i32 %n) {
entry:
  %less = add i32 %n, -1
  switch i32 %n, label %product [ i32 0, label %base  i32 2, label %sum ]
base:
  ret i32 1
product:
  %factor = call i32 @mixed(i32 %less)
  %times = mul i32 %n, %factor
  ret i32 %times
sum:
  %term = call i32 @mixed(i32 %less)
  %plus = add i32 %term, 3
  ret i32 %plus
}

; The result is used twice.
define i32 @doubles(i32 %n) {
entry:
  %is.zero = icmp eq i32 %n, 0
  br i1 %is.zero, label %base, label %inner
base:
  ret i32 1
inner:
  %less = add i32 %n, -1
  %half = call i32 @doubles(i32 %less)
  %more = add i32 %half, 1
  %whole = add i32 %more, %half
  ret i32 %whole
}

; A load cannot run before the call.
define i32 @loads(ptr %at, i32 %n) {
entry:
  store i32 %n, ptr %at
  %is.zero = icmp eq i32 %n, 0
  br i1 %is.zero, label %base, label %inner
base:
  ret i32 1
inner:
  %less = add i32 %n, -1
  %rest = call i32 @loads(ptr %at, i32 %less)
  %last = load i32, ptr %at
  %sum = add i32 %rest, %last
  ret i32 %sum
}

define i32 @main() {
  %slot = alloca i32
  %twelve = call i32 @leaves(i32 5)
  %also.twelve = call i32 @mixed(i32 3)
  %seven = call i32 @doubles(i32 2)
  %one = call i32 @loads(ptr %slot, i32 4)
  %first = add i32 %twelve, %also.twelve
  %second = add i32 %first, %seven
  %third = add i32 %second, %one
  %status = add i32 %third, 5
  ret i32 %status
}
