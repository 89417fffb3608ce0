; PASSES: sccp
; The comparison folds only if the undef input is fixed to a value inside the range as well,
; so that the stored value agrees with the answer. LLVM 22's SCCP misses this.

define i1 @small(i2 %way, ptr %seen) {
entry:
  switch i2 %way, label %join [ i2 0, label %four
                                i2 1, label %nine ]
four:
  br label %join
nine:
  br label %join
join:
  %chosen = phi i32 [ 4, %four ], [ 9, %nine ], [ undef, %entry ]
  %steady = freeze i32 %chosen
  store i32 %steady, ptr %seen
  %small = icmp ult i32 %steady, 10
  ret i1 %small
}
