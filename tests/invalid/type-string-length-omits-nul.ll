; RUN: verify
@ok = private constant [3 x i8] c"%d\00"
@bad = private constant [5 x i8] c"hello\00"  ; <- ERROR
