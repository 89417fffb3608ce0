; PASSES: cgscc(inline)

declare i32 @risky()
declare i32 @__gxx_personality_v0(...)

define i32 @wrapper() {
  %result = call i32 @risky()
  ret i32 %result
}

define i32 @guarded() personality ptr @__gxx_personality_v0 {
  %result = invoke i32 @wrapper() to label %fine unwind label %failed
fine:
  ret i32 %result
failed:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i32 -1
}
