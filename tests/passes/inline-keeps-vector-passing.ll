; PASSES: inline
target triple = "x86_64-unknown-linux-gnu"

declare void @takes_floats(<8 x float>)
declare void @takes_mask({ [1 x <32 x i1>] })
declare void @takes_narrow(<4 x float>)
declare void @takes_halves(<16 x float>) #1

; Without AVX these two pass their arguments in other places than a `ymm` register.
define void @floats() alwaysinline {
  call void @takes_floats(<8 x float> zeroinitializer)
  ret void
}

define void @mask() {
  call void @takes_mask({ [1 x <32 x i1>] } zeroinitializer)
  ret void
}

define void @narrow() {
  call void @takes_narrow(<4 x float> zeroinitializer)
  ret void
}

define void @with_avx() #0 {
  call void @floats()
  call void @mask()
  call void @narrow()
  ret void
}

define void @halves() #1 {
  call void @takes_halves(<16 x float> zeroinitializer)
  ret void
}

define void @whole(ptr %to) #2 {
  store <16 x float> zeroinitializer, ptr %to
  ret void
}

define void @would_pass_whole() #2 {
  call void @halves()
  ret void
}

define void @would_receive_whole(<16 x float> %unused, ptr %to) #1 {
  call void @whole(ptr %to)
  ret void
}

define void @may_widen(ptr %to) #1 {
  call void @whole(ptr %to)
  ret void
}

attributes #0 = { "target-features"="+avx" }
attributes #1 = { "min-legal-vector-width"="256" "target-cpu"="x86-64-v4" }
attributes #2 = { "min-legal-vector-width"="512" "target-cpu"="x86-64-v4" }
