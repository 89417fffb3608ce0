; RUN: check comdat-loses-a-member.part
; This is the target. Another module may need `@other` from this copy of the comdat.

$both = comdat any
define linkonce_odr i8 @both() comdat {
  ret i8 1
}
