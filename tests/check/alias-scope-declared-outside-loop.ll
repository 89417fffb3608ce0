; VERDICT: unknown
; Wrong. The accesses are apart within a round, and not across rounds.

declare ptr @next()

define void @src() {
entry:
  br label %loop
loop:
  %p = call ptr @next()
  %q = call ptr @next()
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %byte = load i8, ptr %p, !alias.scope !0
  %x = trunc i8 %byte to i1
  store i8 0, ptr %q, !noalias !0
  br i1 %x, label %loop, label %done
done:
  ret void
}

define void @tgt() {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br label %loop
loop:
  %p = call ptr @next()
  %q = call ptr @next()
  %byte = load i8, ptr %p, !alias.scope !0
  %x = trunc i8 %byte to i1
  store i8 0, ptr %q, !noalias !0
  br i1 %x, label %loop, label %done
done:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
