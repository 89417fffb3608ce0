; RUN: verify
declare void @fine(i32) nounwind

declare void @report(i32 nounwind)  ; <- ERROR
