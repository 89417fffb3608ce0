; VERDICT: counterexample
; Selecting on poison gives poison; branching on it is undefined behaviour.

define i32 @src(i32 noundef %x) {
entry:
  %scaled = shl nsw i32 %x, 2
  %c = icmp sgt i32 %scaled, 40
  %r = select i1 %c, i32 3, i32 9
  ret i32 %r
}

define i32 @tgt(i32 noundef %x) {
entry:
  %scaled = shl nsw i32 %x, 2
  %c = icmp sgt i32 %scaled, 40
  br i1 %c, label %big, label %small
big:
  ret i32 3
small:
  ret i32 9
}
