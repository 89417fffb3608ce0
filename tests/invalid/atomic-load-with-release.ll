; RUN: verify
define i32 @peek(ptr %p) {
entry:
  %v = load atomic i32, ptr %p release, align 4  ; <- ERROR
  ret i32 %v
}
