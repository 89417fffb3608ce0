; PASSES: inline
; A caller without a protector gets none, and one with a protector gets the stronger.

define internal void @callee() sspstrong "no-jump-tables"="true" "stack-probe-size"="1024" {
  ret void
}

define void @bare() {
  call void @callee()
  ret void
}

define void @protected() ssp "stack-probe-size"="8192" {
  call void @callee()
  ret void
}
