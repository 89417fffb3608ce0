; VERDICT: unknown
; Wrong. Another routine decides what is caught.

declare i32 @first(...)
declare i32 @second(...)
declare void @work()

define i8 @src() personality ptr @first {
  invoke void @work() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i8 1
done:
  ret i8 0
}

define i8 @tgt() personality ptr @second {
  invoke void @work() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i8 1
done:
  ret i8 0
}
