; PASSES: rewrite-statepoints-for-gc

define void @f(ptr addrspace(1) %object) gc "statepoint-example" personality ptr @f {
  invoke void @f(ptr addrspace(1) null) to label %returned unwind label %unwound

returned:
  ret void

unwound:
  %exception = landingpad {ptr, i32} cleanup ; <- ERROR
  store i8 0, ptr addrspace(1) %object
  resume {ptr, i32} %exception
}
