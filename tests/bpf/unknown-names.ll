; An unknown processor is an error, and an unknown feature a warning, even in a module without functions.
; RUN: llc -mtriple=bpfel -mcpu=v5 -o /dev/null
; RUN: llc -mtriple=bpfel -mattr=+alu33,+dwarfris -o /dev/null
@counter = global i64 0
