; RUN: llc -mtriple=thumbv7m-none-eabi -o -
define fp128 @sum(fp128 %a, fp128 %b) {
  %sum = fadd fp128 %a, %b ; <- no routine
  ret fp128 %sum
}
