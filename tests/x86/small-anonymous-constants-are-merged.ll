; RUN: llc -O0 -data-sections -o -
; Only the first has no address of its own, the size of an entry, no more alignment than that, and no relocation.

@merged = private unnamed_addr constant [4 x i8] c"None", align 1
@named = private constant [4 x i8] c"None", align 1
@odd = private unnamed_addr constant [5 x i8] c"Other", align 1
@aligned = private unnamed_addr constant [4 x i8] c"None", align 16
@relocated = private unnamed_addr constant ptr @named
