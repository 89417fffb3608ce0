; PASSES: ipsccp
; The callees are internal and only called, but are no functions. Nothing is known of the parameter of @target.

@alias = internal alias i32 (i32), ptr @target
@ifunc = internal ifunc i32 (i32), ptr @resolve

define internal ptr @resolve() {
  ret ptr @target
}

define internal i32 @target(i32 %x) {
  ret i32 %x
}

define i32 @caller() {
  %first = call i32 @alias(i32 3)
  %second = call i32 @ifunc(i32 4)
  %third = call i32 @target(i32 5)
  %partial = add i32 %first, %second
  %sum = add i32 %partial, %third
  ret i32 %sum
}
