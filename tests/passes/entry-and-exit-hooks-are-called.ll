; PASSES: default<O0>

define internal void @inner() alwaysinline "instrument-function-entry"="__cyg_profile_func_enter" {
  ret void
}

declare void @next()

define void @outer() "instrument-function-exit"="__cyg_profile_func_exit" {
  call void @inner()
  musttail call void @next()
  ret void
}
