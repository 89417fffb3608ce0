; RUN: opt -disable-output -passes=loop-unroll<O3;runtime;no-partial>,adce

define void @f() {
  ret void
}
