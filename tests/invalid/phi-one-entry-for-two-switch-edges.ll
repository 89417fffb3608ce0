; RUN: verify
define i32 @kind(i8 %ch) {
entry:
  switch i8 %ch, label %other [
    i8 32, label %join
    i8 9, label %join
  ]
other:
  br label %join
join:
  %k = phi i32 [ 1, %entry ], [ 0, %other ]  ; <- ERROR
  ret i32 %k
}
