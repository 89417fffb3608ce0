; RUN: llc -mtriple=bpfel -o -
define internal void @panic() noreturn noinline {
entry:
  br label %spin
spin:
  br label %spin
}

define i32 @lookup(i32 %index) section "xdp" {
  %fits = icmp ult i32 %index, 4
  br i1 %fits, label %inside, label %outside
inside:
  ret i32 2
outside:
  call void @panic() ; <- panic
  unreachable
}
