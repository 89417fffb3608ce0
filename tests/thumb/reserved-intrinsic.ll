; The back end's internal intrinsics are not for modules, whose calls of them could have any types.
; RUN: llc -mtriple=thumbv7-linux-gnueabi -o /dev/null
declare i32 @llvm.thumb.add(i32) ; <- ERROR

define i32 @twice(i32 %number) {
  %sum = call i32 @llvm.thumb.add(i32 %number)
  ret i32 %sum
}
