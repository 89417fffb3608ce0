; RUN: verify
%Vec2 = type { float, float }

define ptr @z(ptr %v) {
entry:
  %f = getelementptr %Vec2, ptr %v, i32 0, i32 2  ; <- ERROR
  ret ptr %f
}
