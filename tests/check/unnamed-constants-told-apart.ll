; VERDICT: unknown
; Wrong. The linker may merge them.

@a = unnamed_addr constant i8 1
@b = unnamed_addr constant i8 1

define i1 @src() {
  %same = icmp eq ptr @a, @b
  ret i1 %same
}

define i1 @tgt() {
  %same = icmp eq ptr @a, @b
  ret i1 false
}
