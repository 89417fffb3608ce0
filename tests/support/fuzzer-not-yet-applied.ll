; RUN: llc -o /dev/null

define void @hook() optforfuzzing nosanitize_coverage {
  ret void
}

define i32 @LLVMFuzzerTestOneInput(ptr %data, i64 %size) optforfuzzing { ; <- ERROR
  ret i32 0
}
