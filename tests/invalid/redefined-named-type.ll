; RUN: verify
%Pair = type { i32, i32 }
%Box = type { ptr }
%Pair = type { i64, i64 }  ; <- ERROR

@origin = global %Pair zeroinitializer
