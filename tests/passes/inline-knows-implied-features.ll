; RUN: opt -S -passes=inline -pass-remarks-missed=inline
target triple = "x86_64-unknown-linux-gnu"

declare void @consume(<8 x i32>)

define internal i32 @sse2(i32 %x) "target-cpu"="x86-64" "target-features"="+sse,+sse2" {
  ret i32 %x
}

define internal i32 @avx2(i32 %x) "target-cpu"="x86-64" "target-features"="+avx2" {
  ret i32 %x
}

define internal i32 @generic(i32 %x) "target-cpu"="x86-64" {
  %a = call i32 @sse2(i32 %x)
  %b = call i32 @avx2(i32 %a) ; <- features
  ret i32 %b
}

define internal void @passes_halves() "target-cpu"="x86-64" {
  call void @consume(<8 x i32> zeroinitializer)
  ret void
}

define i32 @modern(i32 %x) "target-cpu"="haswell" {
  call void @passes_halves() ; <- convention
  %a = call i32 @generic(i32 %x)
  ret i32 %a
}
