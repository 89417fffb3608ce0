; A `swifterror` slot gets no lifetime markers, and `llvm.va_copy` stays in a function whose list it copies.
; PASSES: inline

declare swiftcc void @fails(ptr swifterror)

define internal swiftcc ptr @catches() {
  %error = alloca swifterror ptr
  store ptr null, ptr %error
  call swiftcc void @fails(ptr swifterror %error)
  %thrown = load ptr, ptr %error
  ret ptr %thrown
}

define internal void @copies(ptr %to, ptr %from) {
  call void @llvm.va_copy(ptr %to, ptr %from)
  ret void
}

define win64cc ptr @microsoft(ptr %to, ptr %from) {
  call void @copies(ptr %to, ptr %from)
  %thrown = call swiftcc ptr @catches()
  ret ptr %thrown
}
