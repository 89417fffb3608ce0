; RUN: llc -o /dev/null
; RUN: llc -o /dev/null -mtriple=thumbv7m-none-eabi

declare void @fill(ptr)

define void @modest() "warn-stack-size"="100" {
  %line = alloca [64 x i8]
  call void @fill(ptr %line)
  ret void
}

define void @greedy() "warn-stack-size"="100" { ; <- WARNING
  %line = alloca [128 x i8]
  call void @fill(ptr %line)
  ret void
}
