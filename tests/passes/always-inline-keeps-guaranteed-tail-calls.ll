; PASSES: always-inline

declare i32 @next(i32)

define internal i32 @dispatch(i32 %x) alwaysinline {
  %done = icmp eq i32 %x, 0
  br i1 %done, label %stop, label %go
stop:
  ret i32 0
go:
  %r = musttail call i32 @next(i32 %x)
  ret i32 %r
}

define i32 @handler(i32 %x) {
  %r = musttail call i32 @dispatch(i32 %x)
  ret i32 %r
}

define i32 @start() {
  %r = call i32 @dispatch(i32 1)
  %s = add i32 %r, 1
  ret i32 %s
}
