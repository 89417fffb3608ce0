; RUN: verify
declare void @work()
declare i32 @__gxx_personality_v0(...)

define i32 @guarded() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @work() to label %ok unwind label %failed  ; <- ERROR
ok:
  ret i32 0
failed:  ; <- ERROR
  ret i32 1
}
