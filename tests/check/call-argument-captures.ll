; VERDICT: unknown

declare ptr @use(ptr, ptr)

define ptr @src(ptr %place) {
  %result = call ptr @use(ptr %place, ptr %place)
  ret ptr %result
}

define ptr @tgt(ptr %place) {
  %result = call ptr @use(ptr captures(address) %place, ptr %place)
  ret ptr %result
}
