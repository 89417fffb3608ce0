; RUN: verify
declare i32 @llvm.sadd.with.overflow.i32(i32, i32)  ; <- ERROR

define i32 @checked(i32 %a, i32 %b) {
entry:
  %r = call i32 @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)  ; <- ERROR
  ret i32 %r
}
