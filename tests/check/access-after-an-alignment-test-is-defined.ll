; VERDICT: unknown
; The aligned load runs only once the address has been seen to be aligned, so it is defined (Language Reference, `load`), and
; its result may not be replaced by 42.

declare void @fill(ptr)

define i32 @src() {
  %b = alloca [8 x i8], align 1
  call void @fill(ptr %b)
  %a = ptrtoint ptr %b to i64
  %l = and i64 %a, 3
  %c = icmp eq i64 %l, 0
  br i1 %c, label %f, label %s
f:
  %v = load i32, ptr %b, align 4
  ret i32 %v
s:
  %w = load i32, ptr %b, align 1
  ret i32 %w
}

define i32 @tgt() {
  %b = alloca [8 x i8], align 1
  call void @fill(ptr %b)
  %a = ptrtoint ptr %b to i64
  %l = and i64 %a, 3
  %c = icmp eq i64 %l, 0
  br i1 %c, label %f, label %s
f:
  ret i32 42
s:
  %w = load i32, ptr %b, align 1
  ret i32 %w
}
