; PASSES: reg2mem
; The normal edge is critical: it gets a block of its own, which begins with the store.

declare i32 @produce()
declare i32 @__gxx_personality_v0(...)

define i32 @count_down() personality ptr @__gxx_personality_v0 {
entry:
  %first = invoke i32 @produce() to label %loop unwind label %failed
loop:
  %left = phi i32 [ %first, %entry ], [ %fewer, %loop ]
  %fewer = sub i32 %left, 1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %out, label %loop
out:
  ret i32 %first
failed:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}
