; VERDICT: unknown
; The exception carries the pointer out.

declare void @f()
declare i32 @__gxx_personality_v0(...)
@type = external constant ptr

define void @src(ptr %p) personality ptr @__gxx_personality_v0 {
  invoke void @f() to label %done unwind label %pad
pad:
  %e = landingpad {ptr, i32} cleanup
  %own = insertvalue {ptr, i32} %e, ptr %p, 0
  resume {ptr, i32} %own
done:
  ret void
}

define void @tgt(ptr captures(none) %p) personality ptr @__gxx_personality_v0 {
  invoke void @f() to label %done unwind label %pad
pad:
  %e = landingpad {ptr, i32} cleanup
  %own = insertvalue {ptr, i32} %e, ptr %p, 0
  resume {ptr, i32} %own
done:
  ret void
}
