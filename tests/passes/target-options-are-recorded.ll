; RUN: opt -S -mcpu=haswell -mattr=-bmi -stack-alignment=32
target triple = "x86_64-unknown-linux5.10.0-gnu2.31.0"

define void @plain() {
  ret void
}

define void @chooses() "target-cpu"="k8" "target-features"="+aes" {
  ret void
}
