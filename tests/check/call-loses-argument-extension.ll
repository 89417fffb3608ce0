; VERDICT: unknown
; Wrong. Call and callee have to agree.

declare void @take(i8 zeroext)

define void @src(i8 %x) {
  call void @take(i8 zeroext %x)
  ret void
}

define void @tgt(i8 %x) {
  call void @take(i8 %x)
  ret void
}
