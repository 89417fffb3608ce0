; RUN: verify
declare void @work()

define void @guarded() {  ; <- ERROR
entry:
  invoke void @work() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup  ; <- ERROR
  resume { ptr, i32 } %e
}
