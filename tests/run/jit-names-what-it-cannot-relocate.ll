; RUN: run --jit

@count = thread_local global i32 0 ; <- ERROR

define i32 @main() {
  %value = call i32 asm "movl %fs:count@tpoff, $0", "=r"()
  ret i32 %value
}
