; RUN: llc -mattr=+sse4.1 -o /dev/null

define <4 x float> @rounded(<4 x float> %floats, i32 %mode) {
  %whole = call <4 x float> @llvm.x86.sse41.round.ps(<4 x float> %floats, i32 %mode) ; <- ERROR
  ret <4 x float> %whole
}
