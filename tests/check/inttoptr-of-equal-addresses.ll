; VERDICT: unknown
; One address may be the end of one object and the start of the next, so the source is defined.

target datalayout = "p:16:16"
@a = global i8 0
@b = global i8 0

define i8 @src() {
  %end = getelementptr i8, ptr @a, i16 1
  %i = ptrtoint ptr %end to i16
  %j = ptrtoint ptr @b to i16
  %c = icmp eq i16 %i, %j
  br i1 %c, label %adjacent, label %apart
adjacent:
  %p = inttoptr i16 %i to ptr
  %q = inttoptr i16 %j to ptr
  %back = getelementptr i8, ptr %p, i16 -1
  store i8 1, ptr %back
  store i8 2, ptr %q
  ret i8 1
apart:
  ret i8 0
}

define i8 @tgt() {
  %end = getelementptr i8, ptr @a, i16 1
  %i = ptrtoint ptr %end to i16
  %j = ptrtoint ptr @b to i16
  %c = icmp eq i16 %i, %j
  br i1 %c, label %adjacent, label %apart
adjacent:
  %p = inttoptr i16 %i to ptr
  %q = inttoptr i16 %j to ptr
  %back = getelementptr i8, ptr %p, i16 -1
  store i8 1, ptr %back
  store i8 2, ptr %q
  ret i8 2
apart:
  ret i8 0
}
