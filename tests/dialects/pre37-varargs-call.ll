; EXPECT: exit 11
; STDOUT: value 2015
; Before LLVM 3.7, a variadic call spelled the callee's pointer type. The status is printf's count.
@.str = private unnamed_addr constant [10 x i8] c"value %d\0A\00", align 1

declare i32 @printf(i8*, ...)

define i32 @main() {
entry:
  %n = call i32 (i8*, ...)* @printf(i8* getelementptr inbounds ([10 x i8]* @.str, i32 0, i32 0), i32 2015)
  ret i32 %n
}
