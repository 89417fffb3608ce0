; RUN: llc -o /dev/null
declare i32 @llvm.x86.addcarry.32(i8, i32, i32)

define i32 @next(i32 %number) {
  %sum = call i32 @llvm.x86.addcarry.32(i8 0, i32 %number, i32 1) ; <- ERROR
  ret i32 %sum
}
