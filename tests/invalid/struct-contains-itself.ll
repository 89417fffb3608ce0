; RUN: verify
%Header = type { i64 }
%List = type { %Header, i32, %List }  ; <- ERROR

declare void @walk(ptr)
