; RUN: check declaration-in-table-gains-attribute.part
; This is the target. Whoever calls through the table is not seen.

@table = constant ptr @work
declare void @work() nounwind
