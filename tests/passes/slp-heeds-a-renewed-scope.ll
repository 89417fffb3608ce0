; Copied code declares a new scope of the same domain, and the old one begins anew there too. The two stores must
; not become one after the declaration, where they would seem apart from the load.
; PASSES: slp-vectorizer
target triple = "x86_64-unknown-linux-gnu"

define double @f(ptr %p, ptr %q, <2 x double> %v) {
  %low = extractelement <2 x double> %v, i64 0
  %high = extractelement <2 x double> %v, i64 1
  %second = getelementptr inbounds i8, ptr %p, i64 8
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  store double %low, ptr %p, !alias.scope !3
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  store double %high, ptr %second, !alias.scope !3
  %read = load double, ptr %q, !noalias !3
  ret double %read
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!2}
