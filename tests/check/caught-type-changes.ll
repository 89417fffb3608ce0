; RUN: check caught-type-changes.part
; This is the target. Only a clause names what has changed.

@type = internal constant i8 2
declare void @g()
declare i32 @personality(...)
define void @f() personality ptr @personality {
  invoke void @g() to label %done unwind label %pad
pad:
  %e = landingpad {ptr, i32} catch ptr @type
  ret void
done:
  ret void
}
