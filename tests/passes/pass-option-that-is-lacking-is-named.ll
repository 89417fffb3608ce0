; RUN: opt -disable-output -passes=loop-unroll<O3;runtime;no-partial>,correlated-propagation

define void @f() {
  ret void
}
