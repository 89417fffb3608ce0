; PASSES: instcombine
%box = type { ptr, { i64, [2 x i64] } }

define i64 @member(%box %old, i64 %x, i64 %y) {
  %a = insertvalue %box %old, i64 %x, 1, 1, 0
  %b = insertvalue %box %a, i64 %y, 1, 1, 1
  %c = insertvalue %box %b, i64 0, 1, 0
  %r = extractvalue %box %c, 1, 1, 0
  ret i64 %r
}

define [2 x i64] @partly_overwritten(%box %old, i64 %x) {
  %a = insertvalue %box %old, i64 %x, 1, 1, 0
  %r = extractvalue %box %a, 1, 1
  ret [2 x i64] %r
}

define void @complex_number(ptr %to, ptr %from) {
  %z = load { float, float }, ptr %from, align 8, !tbaa !2
  %imaginary = extractvalue { float, float } %z, 1
  %negated = fneg float %imaginary
  %conjugate = insertvalue { float, float } %z, float %negated, 1
  store { float, float } %conjugate, ptr %to, align 8, !tbaa !2
  ret void
}

define void @padding_keeps_it_whole(ptr %to, ptr %from) {
  %pair = load { i8, i32 }, ptr %from
  store { i8, i32 } %pair, ptr %to
  ret void
}

!0 = !{!"root"}
!1 = !{!"complex", !0, i64 0}
!2 = !{!1, !1, i64 0}
