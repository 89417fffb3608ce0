; RUN: verify
declare i1 @poll()

define void @wait() {
top:  ; <- ERROR
  %ready = call i1 @poll()
  br i1 %ready, label %done, label %top  ; <- ERROR
done:
  ret void
}
