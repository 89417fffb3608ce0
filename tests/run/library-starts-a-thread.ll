; RUN: run
; This is `std::thread`, whose call of `pthread_create` is in the C++ library.

@table = constant [3 x ptr] [ptr @nothing, ptr @nothing, ptr @nothing]
@state = global ptr @table

declare void @_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE(ptr, ptr, ptr)

define void @nothing(ptr %state) {
  ret void
}

define i32 @main() {
  %thread = alloca i64
  %owner = alloca ptr
  store ptr @state, ptr %owner
  call void @_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE(ptr %thread, ptr %owner, ptr null) ; <- ERROR
  ret i32 0
}
