; RUN: llc -mattr=+fast-lzcnt,+avx3 -o /dev/null

define void @first() "target-features"="-ssse4" { ; <- WARNING
  ret void
}
