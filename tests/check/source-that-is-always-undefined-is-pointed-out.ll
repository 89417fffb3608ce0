; RUN: check
; Anything refines a source that is undefined for every input, so "proved" says nothing here. Alive2 warns of this, since it
; is nearly always a slip in the test.

define i32 @src() {
  %v = load i32, ptr null
  ret i32 %v
}

define i32 @tgt() {
  ret i32 1
}
