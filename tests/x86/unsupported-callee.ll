; RUN: llc -o /dev/null

declare void @careless() "no_callee_saved_registers"

define void @caller() {
  tail call void @careless() ; <- ERROR
  ret void
}
