; RUN: llc -o /dev/null
; clang 14 to 21 write these for `-march=native`, `-march=k8` and `-march=knl`.

define void @f() "target-features"="+3dnow,+3dnowa,-amx-transpose,-avx10.1-256,-avx10.1-512,+avx512er,-avx512pf,-prefetchwt1" {
  ret void
}
