; PASSES: sccp
; The constant may be poison because of its flag, so the freeze has to stay.

@anchor = external global i8

define i64 @past_anchor() {
  %steady = freeze i64 add nuw (i64 ptrtoint (ptr @anchor to i64), i64 8)
  ret i64 %steady
}
