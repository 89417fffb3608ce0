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
