; Only @pair and @first may have their loads moved. @overwritten would see the old value, @guarded would load through
; null, and @kept needs the address.
; PASSES: argpromotion
; EXPECT: exit 25

@seen = global ptr null

define internal i32 @pair(ptr noalias align 4 dereferenceable(8) %p, i1 %c) {
  store ptr null, ptr @seen
  br i1 %c, label %both, label %none
both:
  %q = getelementptr i8, ptr %p, i64 4
  %y = load i32, ptr %q, !noundef !{}
  %x = load i32, ptr %p
  %d = sub i32 %y, %x
  ret i32 %d
none:
  ret i32 0
}

define internal i32 @first(ptr %p, ptr %other) {
  %x = load i32, ptr %p
  store i32 7, ptr %other
  ret i32 %x
}

define internal i32 @overwritten(ptr align 4 dereferenceable(4) %p, ptr %other) {
  store i32 8, ptr %other
  %x = load i32, ptr %p
  ret i32 %x
}

define internal i32 @guarded(ptr noalias %p, i1 %c) {
  br i1 %c, label %some, label %none
some:
  %x = load i32, ptr %p
  ret i32 %x
none:
  ret i32 4
}

define internal i32 @kept(ptr noalias %p) {
  %x = load i32, ptr %p
  store ptr %p, ptr @seen
  ret i32 %x
}

define i32 @main() {
  %slot = alloca [2 x i32], align 4
  store [2 x i32] [i32 2, i32 5], ptr %slot
  %a = call i32 @pair(ptr %slot, i1 true)
  %b = call i32 @first(ptr %slot, ptr %slot)
  %c = call i32 @overwritten(ptr %slot, ptr %slot)
  %d = call i32 @guarded(ptr null, i1 false)
  %e = call i32 @kept(ptr %slot)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %abcd = add i32 %ab, %cd
  %sum = add i32 %abcd, %e
  ret i32 %sum
}
