; RUN: verify
%Node = type { i32, ptr }

define ptr @next(ptr %n) {
entry:
  %f = getelementptr inbounds %Node, ptr %n, i64 0, i64 1  ; <- ERROR
  %v = load ptr, ptr %f
  ret ptr %v
}
