; VERDICT: unknown

define i1 @src(ptr %first, ptr %second) {
  %is_same = icmp eq ptr %first, %second
  ret i1 %is_same
}

define i1 @tgt(ptr captures(none) %first, ptr %second) {
  %is_same = icmp eq ptr %first, %second
  ret i1 %is_same
}
