; The two places are equal once their names are merged. The other globals have an identity.
; PASSES: constmerge

@place1 = private unnamed_addr constant { ptr, i32 } { ptr @name1, i32 7 }
@place2 = private unnamed_addr constant { ptr, i32 } { ptr @name2, i32 7 }
@name1 = private unnamed_addr constant [3 x i8] c"abc", align 1
@name2 = private unnamed_addr constant [3 x i8] c"abc", align 16
@compared = private constant [3 x i8] c"abc"
@compared_elsewhere = private local_unnamed_addr constant [3 x i8] c"abc"
@written = private unnamed_addr global [3 x i8] c"abc"
@exported = unnamed_addr constant [3 x i8] c"abc"
@placed = private unnamed_addr constant [3 x i8] c"abc", section "names"
@own = private thread_local unnamed_addr constant [3 x i8] c"abc"

declare void @use(...)

define void @f() {
  call void (...) @use(ptr @place1, ptr @place2, ptr getelementptr (i8, ptr @name2, i64 1))
  ret void
}
