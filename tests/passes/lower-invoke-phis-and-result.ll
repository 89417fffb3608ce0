; PASSES: lower-invoke
; EXPECT: exit 12

declare i32 @__gxx_personality_v0(...)

define i32 @double(i32 %x) {
  %twice = add i32 %x, %x
  ret i32 %twice
}

; The pad's phi loses both edges. The results are still used, one of them by a phi in the normal destination.
define i32 @main() personality ptr @__gxx_personality_v0 {
entry:
  %first = invoke i32 @double(i32 3) to label %next unwind label %pad
next:
  %second = invoke i32 @double(i32 %first) to label %done unwind label %pad
pad:
  %progress = phi i32 [ 0, %entry ], [ %first, %next ]
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  %status = phi i32 [ %second, %next ], [ %progress, %pad ]
  ret i32 %status
}
