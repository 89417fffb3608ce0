; The loader may bind @first to something else, so @second and @hidden become aliases but @table still names all three.
; For the same reason the two callers stay apart, and so do the two recursive functions.
; PASSES: mergefunc

define i32 @first() unnamed_addr { ret i32 1 }
define i32 @second() unnamed_addr { ret i32 1 }
define hidden i32 @hidden() unnamed_addr { ret i32 1 }

@table = constant [3 x ptr] [ptr @first, ptr @second, ptr @hidden]

define internal i32 @calls_first() unnamed_addr {
  %r = call i32 @first()
  ret i32 %r
}

define internal i32 @calls_hidden() unnamed_addr {
  %r = call i32 @hidden()
  ret i32 %r
}

define void @recursive1() unnamed_addr {
  call void @recursive1()
  ret void
}

define void @recursive2() unnamed_addr {
  call void @recursive2()
  ret void
}
