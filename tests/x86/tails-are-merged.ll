; RUN: llc -O2 -relocation-model=pic -o -

declare void @first()
declare void @second()
declare void @finish(ptr, i64)
declare void @stop(i64) cold noreturn
declare i32 @__gxx_personality_v0(...)

; The cold arm jumps into the end of the other.
define void @shared(i1 zeroext %which, ptr %p) nounwind {
  br i1 %which, label %left, label %right
left:
  call void @first()
  call void @finish(ptr %p, i64 7)
  store i8 1, ptr %p
  call void @first()
  br label %done
right:
  call void @second() cold
  call void @finish(ptr %p, i64 7)
  store i8 1, ptr %p
  call void @first()
  br label %done
done:
  store i8 2, ptr %p
  %again = load volatile i8, ptr %p
  store volatile i8 %again, ptr %p
  ret void
}

; The first two failures are one. The third has another argument, and the last two must stay apart.
define void @failures(i8 %code) nounwind {
  call void @first()
  switch i8 %code, label %done [i8 0, label %a  i8 1, label %b  i8 2, label %c  i8 3, label %d  i8 4, label %e]
a:
  call void @stop(i64 1)
  unreachable
b:
  call void @stop(i64 1)
  unreachable
c:
  call void @stop(i64 2)
  unreachable
d:
  call void @stop(i64 3) nomerge
  unreachable
e:
  call void @stop(i64 3) nomerge
  unreachable
done:
  ret void
}

; The two pads are one, and so are their entries in the table. Nothing keeps the selector.
define void @pads(ptr %p) personality ptr @__gxx_personality_v0 {
  invoke void @first() to label %next unwind label %one
next:
  invoke void @second() to label %done unwind label %other
done:
  ret void
one:
  %x = landingpad { ptr, i32 } cleanup
  br label %clean
other:
  %y = landingpad { ptr, i32 } cleanup
  br label %clean
clean:
  %exception = phi { ptr, i32 } [ %x, %one ], [ %y, %other ]
  call void @finish(ptr %p, i64 0) nounwind
  resume { ptr, i32 } %exception
}
