; RUN: verify
; The else arm grew a second block, but the phi still names the first.
define i32 @choose(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %else
then:
  br label %join
else:
  %y = add i32 %x, 1
  br label %else.tail
else.tail:
  br label %join
join:
  %r = phi i32 [ 0, %then ], [ %y, %else ]  ; <- ERROR
  ret i32 %r
}
