; RUN: verify
define i32 @pick(i1 %c) {
entry:
  br i1 %c, label %if.then, label %if.else  ; <- ERROR
if.then:
  ret i32 1
if.end:
  ret i32 0
}
