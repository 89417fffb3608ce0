; RUN: llc -mattr=-sse2 -o /dev/null
; RUN: llc -mattr=+retpoline-indirect-calls -o /dev/null
; RUN: llc -mcpu=hasswell -o /dev/null
; RUN: llc -o /dev/null
declare <8 x float> @sines(<8 x float>)

define void @in_place(ptr %angles) {
  %before = load <8 x float>, ptr %angles
  %after = call <8 x float> @sines(<8 x float> %before)
  store <8 x float> %after, ptr %angles
  ret void
}
