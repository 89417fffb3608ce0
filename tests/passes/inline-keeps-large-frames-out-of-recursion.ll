; RUN: opt -disable-output -passes=inline -pass-remarks=inline -pass-remarks-missed=^inl

@visitor = global ptr @indirect

define void @describe() {
  %text = alloca [65536 x i8]
  store volatile i8 0, ptr %text
  ret void
}

define void @direct() {
  call void @describe() ; <- direct
  call void @direct()
  ret void
}

define void @indirect(ptr %next) {
  call void @describe() ; <- indirect
  call void %next()
  ret void
}

define void @flat() {
  call void @describe() ; <- flat
  ret void
}
