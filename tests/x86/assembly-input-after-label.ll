; RUN: llc -o /dev/null

define void @jump(i32 %input) {
  callbr void asm "", "!i,{ax}"(i32 %input) to label %next [label %other] ; <- ERROR
next:
  ret void
other:
  ret void
}
