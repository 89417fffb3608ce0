; RUN: opt -S
; Only a result that is used needs `llvm.coro.is_in_ramp`.
declare i1 @llvm.coro.end(ptr, i1)

define i1 @f() {
  %unused = call i1 @llvm.coro.end(ptr null, i1 false)
  %used = call i1 @llvm.coro.end(ptr null, i1 true)
  ret i1 %used
}
