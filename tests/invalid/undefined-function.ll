; RUN: verify
@msg = private constant [3 x i8] c"ok\00"

define i32 @main() {
entry:
  %n = call i32 @puts(ptr @msg)  ; <- ERROR
  ret i32 0
}
