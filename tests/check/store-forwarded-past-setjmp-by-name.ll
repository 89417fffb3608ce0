; VERDICT: unknown
; Wrong. It returns twice, whether or not it says so.

declare i32 @setjmp(ptr)
declare void @jump()

define i8 @src(ptr %buffer) {
  %slot = alloca i8
  store i8 1, ptr %slot
  %r = call i32 @setjmp(ptr %buffer)
  %x = load i8, ptr %slot
  call void @jump()
  ret i8 %x
}

define i8 @tgt(ptr %buffer) {
  %slot = alloca i8
  store i8 1, ptr %slot
  %r = call i32 @setjmp(ptr %buffer)
  %x = load i8, ptr %slot
  store i8 2, ptr %slot
  call void @jump()
  ret i8 %x
}
