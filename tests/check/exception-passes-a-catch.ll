; VERDICT: counterexample
; An exception of another type is not caught, and leaves the function.

declare void @f()
declare i32 @__gxx_personality_v0(...)
@type = external constant ptr

define void @src() personality ptr @__gxx_personality_v0 {
  invoke void @f() to label %done unwind label %pad
pad:
  %e = landingpad {ptr, i32} catch ptr @type
  ret void
done:
  ret void
}

define void @tgt() nounwind personality ptr @__gxx_personality_v0 {
  invoke void @f() to label %done unwind label %pad
pad:
  %e = landingpad {ptr, i32} catch ptr @type
  ret void
done:
  ret void
}
