; RUN: run
; The value holds no exception, and nothing is there to catch one.

declare i32 @__gxx_personality_v0(...)

define i32 @main() personality ptr @__gxx_personality_v0 {
  resume {} zeroinitializer
}
