; RUN: llc -mattr=+avx2 -o /dev/null

; Other code would call it with the mask in `ymm0`.
define internal void @callback({ [1 x <32 x i1>] } %mask) { ; <- ERROR
  ret void
}

@table = global [1 x ptr] [ptr @callback]
