; ModuleID = 'upgraded.bc'
source_filename = "outdated.ll"

declare double @ordinary(double)

; Function Attrs: strictfp
declare double @strict(double) #0

define double @relaxed(double %x, ptr %object) {
  %marked = call double @ordinary(double noundef %x) #2
  %inherited = call double @strict(double %marked) #2
  %plain = call double @ordinary(double %inherited)
  call void (...) @llvm.objc.clang.arc.use(ptr %object)
  ret double %plain
}

; Function Attrs: strictfp
define double @kept(double %x) #0 {
  %marked = call double @ordinary(double %x) #0
  ret double %marked
}

; Function Attrs: nounwind
declare void @llvm.objc.clang.arc.use(...) #1

attributes #0 = { strictfp }
attributes #1 = { nounwind }
attributes #2 = { nobuiltin }
