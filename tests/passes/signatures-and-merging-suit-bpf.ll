; BPF has five registers for arguments, so @full keeps its pointer. The exported functions stay apart.
; PASSES: argpromotion,mergefunc

target triple = "bpfel"

define internal i64 @full(ptr %p, i64 %a, i64 %b, i64 %c, i64 %d) {
  %x = load i64, ptr %p
  %q = getelementptr i8, ptr %p, i64 8
  %y = load i64, ptr %q
  %sum = add i64 %x, %y
  ret i64 %sum
}

define i64 @first() unnamed_addr { ret i64 1 }
define i64 @second() unnamed_addr { ret i64 1 }
