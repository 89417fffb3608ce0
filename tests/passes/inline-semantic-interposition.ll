; PASSES: default<O2>

define i32 @hook() {
  ret i32 1
}

define i32 @user() {
  %result = call i32 @hook()
  ret i32 %result
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
