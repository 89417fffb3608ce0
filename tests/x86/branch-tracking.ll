; RUN: llc -O2 -o -

declare i32 @setjmp(ptr) returns_twice
declare void @work()
declare i32 @personality(...)

define i32 @returns_again(ptr %buffer) nounwind {
  %again = call i32 @setjmp(ptr %buffer)
  ret i32 %again
}

define void @untracked(ptr %callee) nounwind nocf_check {
  call void %callee() nocf_check
  tail call void %callee()
  ret void
}

define i32 @lands() personality ptr @personality {
  invoke void @work() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}

define i32 @computed(ptr %place) nounwind {
  indirectbr ptr %place, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

define i32 @table(i32 %x) nounwind {
  switch i32 %x, label %never [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %e ]
a:
  ret i32 7
b:
  ret i32 1
c:
  ret i32 8
d:
  ret i32 2
e:
  ret i32 9
never:
  unreachable
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"cf-protection-return", i32 1}
!1 = !{i32 8, !"cf-protection-branch", i32 1}
