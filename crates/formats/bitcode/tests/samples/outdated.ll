; What changes only when it is read from bitcode.

declare double @ordinary(double)
declare double @strict(double) strictfp

define double @relaxed(double %x, ptr %object) {
  %marked = call double @ordinary(double noundef %x) strictfp
  %inherited = call double @strict(double %marked)
  %plain = call double @ordinary(double %inherited)
  call void (...) @clang.arc.use(ptr %object)
  ret double %plain
}

define double @kept(double %x) strictfp {
  %marked = call double @ordinary(double %x) strictfp
  ret double %marked
}

declare void @clang.arc.use(...)
