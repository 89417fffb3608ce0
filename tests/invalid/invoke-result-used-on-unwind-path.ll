; RUN: verify
declare i32 @open_file()
declare void @close_file(i32)
declare i32 @__gxx_personality_v0(...)

define i32 @run() personality ptr @__gxx_personality_v0 {
entry:
  %fd = invoke i32 @open_file() to label %ok unwind label %pad
ok:
  ret i32 %fd
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @close_file(i32 %fd)  ; <- ERROR
  resume { ptr, i32 } %e
}
