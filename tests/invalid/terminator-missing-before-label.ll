; RUN: verify
define i32 @clamp(i32 %x) {
entry:
  %neg = icmp slt i32 %x, 0
  br i1 %neg, label %fix, label %done
fix:
  %z = sub i32 0, %x  ; <- ERROR
done:  ; <- ERROR
  ret i32 %x
}
