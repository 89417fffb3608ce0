; RUN: verify
define void @set(ptr %p) {
entry:
  store i32 1, ptr %p  ; <- ERROR
}  ; <- ERROR
