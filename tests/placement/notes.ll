; RUN: llc -o -

!llvm.ident = !{!0}
!llvm.commandline = !{!1}
!llvm.dependent-libraries = !{!2}
!llvm.linker.options = !{!3}
!0 = !{!"a front end"}
!1 = !{!"cc -O2"}
!2 = !{!"m"}
!3 = !{!"lib", !"z"}
