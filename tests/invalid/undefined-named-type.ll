; RUN: verify
%struct.Point = type { i32, i32 }
%struct.Line = type { %struct.Point, %struct.point }  ; <- ERROR

declare void @draw(ptr)
