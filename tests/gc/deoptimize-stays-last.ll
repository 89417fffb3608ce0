; PASSES: default<O2>

define i32 @exits(i1 %first, i1 %second, i32 %state) {
entry:
  br i1 %first, label %failed, label %fine

failed:
  br i1 %second, label %left, label %right

left:
  %a = call i32 (...) @llvm.experimental.deoptimize.i32() ["deopt"(i32 %state)]
  ret i32 %a

right:
  %b = call i32 (...) @llvm.experimental.deoptimize.i32() ["deopt"(i32 %state)]
  ret i32 %b

fine:
  ret i32 0
}
