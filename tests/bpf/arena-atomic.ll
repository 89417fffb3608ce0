; RUN: llc -mtriple=bpfel -o /dev/null

define void @count(ptr addrspace(1) %counter) {
  atomicrmw add ptr addrspace(1) %counter, i64 1 monotonic ; <- ERROR
  ret void
}
