; RUN: verify
define i32 @dispatch(i32 %op) {
entry:
  switch i32 %op, label %bad [  ; <- ERROR
    i32 1, label %push
    i32 2, label %pop
    i32 1, label %pop  ; <- ERROR
  ]
push:
  ret i32 1
pop:
  ret i32 2
bad:
  ret i32 0
}
