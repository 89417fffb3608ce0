; @even and @odd only unwind if the other does, so neither does. @shielded lets nothing out. @picky does, since its pad
; takes one type, and so does the caller of a function that the linker may replace.
; PASSES: prune-eh

@type = external global i8

declare i32 @personality(...)
declare void @throws()

define void @even(i1 %c) personality ptr @personality {
  br i1 %c, label %more, label %end
more:
  invoke void @odd(i1 %c) to label %end unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @throws()
  resume { ptr, i32 } %e
end:
  ret void
}

define void @odd(i1 %c) {
  call void @even(i1 %c)
  ret void
}

define void @shielded() personality ptr @personality {
  invoke void @throws() to label %end unwind label %pad
pad:
  %e = landingpad { ptr, i32 } filter [0 x ptr] zeroinitializer
  br label %end
end:
  ret void
}

define void @rethrows() personality ptr @personality {
  invoke void @throws() to label %end unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  resume { ptr, i32 } %e
end:
  ret void
}

define void @picky() personality ptr @personality {
  invoke void @throws() to label %end unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr @type
  br label %end
end:
  ret void
}

define linkonce_odr void @replaceable() {
  ret void
}

define void @calls_replaceable() {
  call void @replaceable()
  ret void
}

define void @calls_indirectly(ptr %f) {
  call void %f()
  ret void
}
