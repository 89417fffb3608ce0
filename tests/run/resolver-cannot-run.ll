; RUN: run

@chosen = ifunc i32 (), ptr @resolver
declare void @missing()
define ptr @resolver() {
  call void @missing()
  ret ptr null
}
define i32 @main() {
  %slot = alloca i32
  store i32 1, ptr %slot
  %value = load i32, ptr %slot
  %result = call i32 @chosen()
  ret i32 %result
}
