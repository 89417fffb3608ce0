; RUN: verify
define i32 @two_ifs(i1 %a, i1 %b) {
entry:
  br i1 %a, label %then, label %next
then:
  ret i32 1
next:
  br i1 %b, label %then, label %done
then:  ; <- ERROR
  ret i32 2
done:
  ret i32 0
}
