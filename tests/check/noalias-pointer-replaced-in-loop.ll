; VERDICT: unknown
; Wrong. The phi now carries the other pointer.

target datalayout = "p:16:16"

define void @src(ptr noalias dereferenceable(1) %p, ptr dereferenceable(1) %q, i1 noundef %c) {
entry:
  store i8 0, ptr %p
  %same = icmp eq ptr %p, %q
  br i1 %same, label %loop, label %done
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  store i8 1, ptr %at
  %next = getelementptr i8, ptr %at, i16 1
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @tgt(ptr noalias dereferenceable(1) %p, ptr dereferenceable(1) %q, i1 noundef %c) {
entry:
  store i8 0, ptr %p
  %same = icmp eq ptr %p, %q
  br i1 %same, label %loop, label %done
loop:
  %at = phi ptr [ %q, %entry ], [ %next, %loop ]
  store i8 1, ptr %at
  %next = getelementptr i8, ptr %at, i16 1
  br i1 %c, label %loop, label %done
done:
  ret void
}
