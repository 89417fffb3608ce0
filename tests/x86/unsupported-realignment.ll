; RUN: llc -o /dev/null

define void @realigned() "stackrealign" { ; <- ERROR
  ret void
}
