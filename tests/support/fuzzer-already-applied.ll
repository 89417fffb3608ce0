; RUN: llc -o /dev/null

define i32 @LLVMFuzzerTestOneInput(ptr %data, i64 %size) optforfuzzing {
  ret i32 0
}

define internal void @sancov.module_ctor_8bit_counters() {
  ret void
}
