; PASSES: dse

define void @overwrite(ptr %cell, ptr %other) {
  store i32 1, ptr %cell
  store i32 2, ptr %other
  store i32 3, ptr %cell
  ret void
}
