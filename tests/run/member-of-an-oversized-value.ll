; RUN: run
; The phi gets no slots, so there is nothing to take a member from.

define i32 @main() {
entry:
  br label %next
next:
  %huge = phi [2000000 x i32] [ zeroinitializer, %entry ]
  %last = extractvalue [2000000 x i32] %huge, 1999999 ; <- ERROR
  ret i32 %last
}
