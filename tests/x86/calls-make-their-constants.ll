; RUN: llc -O2 -relocation-model=pic -o -

@text = private unnamed_addr constant [5 x i8] c"hello"

declare void @write(ptr, ptr, i64)

; `rsi` gets its constant only after it has been moved on.
define void @direct(ptr %unused, ptr %out) nounwind {
  call void @write(ptr %out, ptr @text, i64 5)
  ret void
}

; The table arrives in a register that a constant overwrites.
define void @method(ptr %object, ptr %table) nounwind {
  %entry = getelementptr i8, ptr %table, i64 24
  %callee = load ptr, ptr %entry
  call void %callee(ptr %object, ptr @text, i64 5)
  ret void
}

; `al` counts the floats, so the target goes elsewhere.
define void @variadic(ptr %callee) nounwind {
  call void (i32, ...) %callee(i32 1, double 0.0)
  ret void
}

; The field's address is not kept across the calls.
define void @field(ptr %object) nounwind {
  %field = getelementptr i8, ptr %object, i64 40
  call void @write(ptr %field, ptr %object, i64 0)
  call void @write(ptr %field, ptr %object, i64 1)
  ret void
}
