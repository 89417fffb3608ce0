; EXPECT: exit 3
; PASSES: instcombine
; Two comparisons that are the same are no opposites, in whichever order they are matched.
define i32 @twins(i32 %x, i32 %y) {
  %first = icmp ult i32 %x, %y
  %second = icmp ult i32 %x, %y
  %opposite = icmp uge i32 %x, %y
  %same = or i1 %first, %second
  %always = or i1 %opposite, %first
  %low = select i1 %same, i32 0, i32 1
  %high = select i1 %always, i32 2, i32 0
  %both = or i32 %low, %high
  ret i32 %both
}

define i32 @main() {
  %result = call i32 @twins(i32 5, i32 4)
  ret i32 %result
}
