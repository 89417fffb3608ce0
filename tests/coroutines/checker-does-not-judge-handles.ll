; VERDICT: unknown
define i1 @src(ptr %handle) {
  %done = call i1 @llvm.coro.done(ptr %handle)
  ret i1 %done
}

define i1 @tgt(ptr %handle) {
  %resume = load ptr, ptr %handle
  %done = icmp eq ptr %resume, null
  ret i1 %done
}
