; VERDICT: proved

declare void @work()

define void @src(ptr %place) nofree nosync {
  store i32 1, ptr %place, align 4
  call void @work()
  ret void
}

define void @tgt(ptr %place) nofree nosync {
  store i32 1, ptr %place, align 4
  call void @work()
  %unused = load i32, ptr %place, align 4
  ret void
}
