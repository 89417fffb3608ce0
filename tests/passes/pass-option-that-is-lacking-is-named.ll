; RUN: opt -disable-output -passes=loop-unroll<O3;profile-peeling;no-partial>,adce

define void @f() {
  ret void
}
