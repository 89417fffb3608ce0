; VERDICT: proved
; Right. The first callee keeps no pointer for the second.

declare i1 @test(ptr captures(none)) memory(none)
declare void @tick()

define i8 @src() {
  %slot = alloca i8
  store i8 1, ptr %slot
  %c = call i1 @test(ptr %slot)
  call void @tick()
  %x = load i8, ptr %slot
  ret i8 %x
}

define i8 @tgt() {
  %slot = alloca i8
  store i8 1, ptr %slot
  %c = call i1 @test(ptr %slot)
  call void @tick()
  %x = load i8, ptr %slot
  ret i8 1
}
