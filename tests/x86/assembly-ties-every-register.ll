; All fifteen registers are tied, and the input is still needed afterwards.
; EXPECT: exit 61

%all = type {i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64}

@seed = global i64 20

define i32 @main() {
  %x = load volatile i64, ptr @seed
  %all = call %all asm "incq $14", "=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,=r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14"(
    i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x)
  %first = extractvalue %all %all, 0
  %last = extractvalue %all %all, 14
  %both = add i64 %first, %last
  %sum = add i64 %both, %x
  %status = trunc i64 %sum to i32
  ret i32 %status
}
