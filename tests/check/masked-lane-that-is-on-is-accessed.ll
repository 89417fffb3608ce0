; VERDICT: counterexample
; The second lane is always on.
define void @src(ptr %p, i1 noundef %c) {
  br i1 %c, label %copy, label %done

copy:
  %x = load i8, ptr %p
  %y = add i8 %x, 1
  store i8 %y, ptr %p
  br label %done

done:
  ret void
}

define void @tgt(ptr %p, i1 noundef %c) {
  %mask = insertelement <2 x i1> splat (i1 true), i1 %c, i64 0
  %x = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, <2 x i1> %mask, <2 x i8> poison)
  %y = add <2 x i8> %x, splat (i8 1)
  call void @llvm.masked.store.v2i8.p0(<2 x i8> %y, ptr %p, <2 x i1> %mask)
  ret void
}
