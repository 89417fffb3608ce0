; PASSES: default<O2>
; No cycle consists of `alwaysinline` functions alone, and inlining into them must not make one.

declare i1 @more()

define available_externally void @wrap_first() alwaysinline {
  call void @first()
  ret void
}

define available_externally void @wrap_second() alwaysinline {
  call void @second()
  ret void
}

define void @first() {
  %again = call i1 @more()
  br i1 %again, label %go, label %done
go:
  call void @wrap_second()
  call void @wrap_first()
  br label %done
done:
  ret void
}

define void @second() {
  call void @wrap_first()
  ret void
}
