; RUN: verify
source_filename = "layout"
target datalayout = "e-p:64:64-i32:4-n32:64"  ; <- ERROR

@x = global i32 0
