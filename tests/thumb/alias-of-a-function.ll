; THUMB: exit 42

define i32 @answer() {
  ret i32 42
}

@other.name = alias i8, ptr @answer
@pointer = global ptr @other.name
define i32 @main() {
  %callee = load volatile ptr, ptr @pointer
  %result = call i32 %callee()
  ret i32 %result
}
