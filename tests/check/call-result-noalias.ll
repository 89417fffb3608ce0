; VERDICT: unknown

@shared = global i32 0
declare ptr @find()

define void @src() {
  %result = call ptr @find()
  store i32 1, ptr %result, align 4
  store i32 2, ptr @shared, align 4
  ret void
}

define void @tgt() {
  %result = call noalias ptr @find()
  store i32 1, ptr %result, align 4
  store i32 2, ptr @shared, align 4
  ret void
}
