; RUN: verify
define i32 @area(i32 %w, i32 %h) {
entry:
  %a = mul i32 %w %h  ; <- ERROR
  ret i32 %a
}
