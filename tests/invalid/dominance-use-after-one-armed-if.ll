; RUN: verify
define i32 @maybe(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %t = add i32 %x, 1
  br label %join
join:
  %r = mul i32 %t, 2  ; <- ERROR
  ret i32 %r
}
