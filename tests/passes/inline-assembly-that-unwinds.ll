; PASSES: inline

declare i32 @p(...)
declare void @caught()
define internal void @g() {
  call void asm sideeffect unwind "call thrower", ""()
  ret void
}
define void @f() personality ptr @p {
  invoke void @g() to label %ok unwind label %lp
lp:
  %a = landingpad { ptr, i32 } catch ptr null
  call void @caught()
  ret void
ok:
  ret void
}
