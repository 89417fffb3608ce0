; RUN: llc -o /dev/null

define i32 @read(ptr %cell) {
  %value = load atomic i32, ptr %cell seq_cst, align 4, !pcsections !{!"atomics"} ; <- ERROR
  ret i32 %value
}
