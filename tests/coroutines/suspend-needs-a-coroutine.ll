; RUN: llc -o /dev/null
define i8 @ordinary() {
  %way = call i8 @llvm.coro.suspend(token none, i1 false) ; <- ERROR
  ret i8 %way
}
