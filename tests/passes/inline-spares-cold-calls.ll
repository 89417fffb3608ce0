; Only the first call is inlined. The others lie behind an unlikely branch, in a pad, or on the way to a failure.
; PASSES: inline

declare i32 @personality(...)
declare void @fail() noreturn
declare void @throws()

define void @work(ptr %p) {
  store volatile i32 1, ptr %p
  store volatile i32 2, ptr %p
  store volatile i32 3, ptr %p
  store volatile i32 4, ptr %p
  store volatile i32 5, ptr %p
  store volatile i32 6, ptr %p
  store volatile i32 7, ptr %p
  store volatile i32 8, ptr %p
  store volatile i32 9, ptr %p
  store volatile i32 10, ptr %p
  ret void
}

define void @f(ptr %p, i1 %c, i1 %d) personality ptr @personality {
  call void @work(ptr %p)
  br i1 %c, label %rare, label %next, !prof !{!"branch_weights", i32 1, i32 2000}
rare:
  call void @work(ptr %p)
  br label %next
next:
  invoke void @throws() to label %check unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  br label %handler
handler:
  call void @work(ptr %p)
  br label %end
check:
  br i1 %d, label %end, label %doomed
doomed:
  call void @work(ptr %p)
  br label %failure
failure:
  call void @fail()
  unreachable
end:
  ret void
}
