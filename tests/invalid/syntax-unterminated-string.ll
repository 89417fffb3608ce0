; RUN: verify
@count = global i32 0
@greeting = constant [3 x i8] c"hi\00  ; <- ERROR

define i32 @get() {
  %v = load i32, ptr @count
  ret i32 %v
}
