; VERDICT: unknown

declare void @look(ptr captures(address))
declare void @work()

define i32 @src() {
  %slot = alloca i32, align 4
  call void @look(ptr %slot)
  store i32 1, ptr %slot, align 4
  call void @work()
  %value = load i32, ptr %slot, align 4
  ret i32 %value
}

define i32 @tgt() {
  %slot = alloca i32, align 4
  call void @look(ptr %slot)
  store i32 1, ptr %slot, align 4
  call void @work()
  ret i32 1
}
