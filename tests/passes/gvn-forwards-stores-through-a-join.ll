; PASSES: gvn

define i32 @either(i1 %which, ptr %cell, ptr noalias %other) {
  br i1 %which, label %yes, label %no
yes:
  store i32 1, ptr %cell
  br label %join
no:
  store i32 2, ptr %cell
  br label %join
join:
  store i32 3, ptr %other
  %result = load i32, ptr %cell
  ret i32 %result
}
