; NEON changes where a vector is passed, so a call that passes one stays in the function without it.
; PASSES: inline
target triple = "thumbv7-unknown-linux-gnueabihf"

declare void @consume(<4 x i32>)

define void @without_neon(ptr %source) {
  %vector = load <4 x i32>, ptr %source
  call void @consume(<4 x i32> %vector)
  ret void
}

define void @with_neon(ptr %source) "target-features"="+neon" {
  call void @without_neon(ptr %source)
  ret void
}
