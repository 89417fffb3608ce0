; The callee preserves nearly all registers when it returns, but the unwinder restores only those that C does.
; RUN: llc -O2 -o -
target triple = "x86_64-unknown-linux-gnu"
declare i32 @__gxx_personality_v0(...)
declare preserve_mostcc void @may_throw()

define i32 @keep(i32 %kept) personality ptr @__gxx_personality_v0 {
  invoke preserve_mostcc void @may_throw() to label %returned unwind label %caught
returned:
  ret i32 0
caught:
  %landing = landingpad { ptr, i32 } catch ptr null
  ret i32 %kept
}
