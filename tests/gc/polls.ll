; A loop that always passes a safepoint needs no poll of its own.
; PASSES: place-safepoints

declare void @slow_path()
declare void @work()

define void @gc.safepoint_poll() {
  call void @slow_path()
  ret void
}

define void @loops(i1 %again) gc "statepoint-example" {
entry:
  %slot = alloca i32
  br label %calls

calls:
  call void @work()
  br i1 %again, label %calls, label %spins

spins:
  br i1 %again, label %spins, label %exit

exit:
  ret void
}
