; RUN: llc -o /dev/null

define void @f(ptr addrspace(1) %object) gc "statepoint-example" {
  call void @f(ptr addrspace(1) null) ["gc-live"(ptr addrspace(1) %object)] ; <- ERROR
  ret void
}
