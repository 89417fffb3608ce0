; PASSES: correlated-propagation

define i32 @two_bits(i32 %x) {
entry:
  %bits = and i32 %x, 6
  switch i32 %bits, label %join [ i32 0, label %low  i32 1, label %join  i32 2, label %low  i32 4, label %high  i32 6, label %high ]
low:
  br label %join
high:
  br label %join
join:
  %result = phi i32 [ 0, %entry ], [ 0, %entry ], [ 1, %low ], [ 2, %high ]
  ret i32 %result
}

; The default stays, for 2.
define i32 @gap(i32 range(i32 0, 4) %x) {
entry:
  switch i32 %x, label %other [ i32 0, label %known  i32 1, label %known  i32 3, label %known  i32 4, label %known ]
known:
  ret i32 1
other:
  ret i32 2
}
