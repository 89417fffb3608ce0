; PASSES: gvn

declare void @show(ptr readonly captures(address, read_provenance))
declare void @keep(ptr readonly)
declare void @other()

define i32 @escapes_for_reading() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @show(ptr %slot)
  call void @other()
  %value = load i32, ptr %slot
  ret i32 %value
}

define i32 @escapes_for_writing() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @keep(ptr %slot)
  call void @other()
  %value = load i32, ptr %slot
  ret i32 %value
}

define i32 @only_the_first_is_unchanging(ptr noalias readonly %shared, ptr readonly %cell) {
  %a = load i32, ptr %shared
  %b = load i32, ptr %cell
  call void @keep(ptr %shared)
  call void @other()
  %c = load i32, ptr %shared
  %d = load i32, ptr %cell
  %first = sub i32 %a, %c
  %second = sub i32 %b, %d
  %sum = add i32 %first, %second
  ret i32 %sum
}

define i32 @only_the_first_is_hidden_from_threads(ptr noalias %own, ptr %shared) {
  store i32 1, ptr %own
  store i32 2, ptr %shared
  fence seq_cst
  %a = load i32, ptr %own
  %b = load i32, ptr %shared
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @pointer_is_older_than_the_escape(ptr %holder) {
  %slot = alloca i32
  %old = load ptr, ptr %holder
  call void @keep(ptr %slot)
  store i32 1, ptr %slot
  store i32 2, ptr %old
  %value = load i32, ptr %slot
  ret i32 %value
}
