; RUN: verify
declare i32 @llvm.ctlz.i32(i32, i1)

define i32 @leading(i32 %x, i1 %zero_is_poison) {
entry:
  %r = call i32 @llvm.ctlz.i32(i32 %x, i1 %zero_is_poison)  ; <- ERROR
  ret i32 %r
}
