; No exception can land in @impossible, and nothing follows the invoke in @fails.
; PASSES: simplifycfg

declare i32 @personality(...)
declare void @work()
declare i32 @fail() noreturn

define void @impossible() personality ptr @personality {
  invoke void @work() to label %end unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  unreachable
end:
  ret void
}

define i32 @fails() personality ptr @personality {
entry:
  %x = invoke i32 @fail() to label %end unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  br label %end
end:
  %r = phi i32 [ %x, %entry ], [ 1, %pad ]
  ret i32 %r
}
