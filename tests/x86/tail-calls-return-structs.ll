; Both calls are jumps, whether the result comes back in registers or through memory.
; RUN: llc -O0 -o -
target triple = "x86_64-unknown-linux-gnu"

declare tailcc { ptr, i32 } @pair()
declare tailcc [5 x i64] @row()

define tailcc { ptr, i32 } @in_registers() nounwind {
  %result = tail call tailcc { ptr, i32 } @pair()
  ret { ptr, i32 } %result
}

define tailcc [5 x i64] @through_memory() nounwind {
  %result = tail call tailcc [5 x i64] @row()
  ret [5 x i64] %result
}
