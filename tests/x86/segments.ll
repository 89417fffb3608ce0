; RUN: llc -O2 -mattr=+cx16,+avx -o -
; RUN: llc -O2 -o -

; With AVX the load writes nothing, so it works on memory that is read-only.
define i128 @load(ptr addrspace(256) %cell) nounwind {
  %value = load atomic i128, ptr addrspace(256) %cell acquire, align 16 ; <- libatomic
  ret i128 %value
}

define void @store(ptr addrspace(257) %cell, fp128 %value) nounwind {
  store atomic fp128 %value, ptr addrspace(257) %cell seq_cst, align 16
  ret void
}

define i128 @swap(ptr addrspace(256) %cell, i128 %new) nounwind {
  %old = atomicrmw xchg ptr addrspace(256) %cell, i128 %new seq_cst, align 16
  ret i128 %old
}

define void @copy(ptr addrspace(256) %to, ptr %from, i64 %size) nounwind {
  call void @llvm.memcpy(ptr addrspace(256) %to, ptr %from, i64 %size, i1 false)
  ret void
}
