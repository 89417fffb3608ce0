; PASSES: globalopt,function(instcombine),globaldce

@limit = internal global i32 7

define i32 @read() {
  %result = load i32, ptr @limit
  ret i32 %result
}

define internal void @orphan() {
  call void @orphan()
  ret void
}
