; VERDICT: proved

define void @src(ptr sret(i32) align 4 %output) {
  ret void
}

define void @tgt(ptr sret(i32) align 4 %output) {
  %unused = load i32, ptr %output, align 4
  ret void
}
