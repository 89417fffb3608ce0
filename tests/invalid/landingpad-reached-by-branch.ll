; RUN: verify
declare void @work()
declare i32 @__gxx_personality_v0(...)

define void @guarded(i1 %bail) personality ptr @__gxx_personality_v0 {
entry:
  br i1 %bail, label %pad, label %try  ; <- ERROR
try:
  invoke void @work() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup  ; <- ERROR
  resume { ptr, i32 } %e
}
