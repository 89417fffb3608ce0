; RUN: verify
define i32 @first() {
entry:
  ret i32 1  ; <- ERROR

define i32 @second() {  ; <- ERROR
entry:
  ret i32 2
}
