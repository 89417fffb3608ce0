; Comparisons that are added, subtracted or used as masks give the right values, as do shared divisions.
; EXPECT: exit 0
target triple = "x86_64-unknown-linux-gnu"

define i32 @ult(i32 %a, i32 %b) noinline {
  %holds0 = icmp ult i32 %a, %b
  %bit0 = zext i1 %holds0 to i32
  %sum0 = add i32 %a, %bit0
  %shifted0 = mul i32 %sum0, 10
  %holds1 = icmp ult i32 %a, %b
  %bit1 = sext i1 %holds1 to i32
  %sum1 = sub i32 %shifted0, %bit1
  %shifted1 = mul i32 %sum1, 10
  %holds2 = icmp ult i32 %a, %b
  %bit2 = zext i1 %holds2 to i32
  %sum2 = sub i32 %shifted1, %bit2
  %shifted2 = mul i32 %sum2, 10
  %holds3 = icmp ult i32 %a, %b
  %bit3 = sext i1 %holds3 to i32
  %sum3 = add i32 %shifted2, %bit3
  ret i32 %sum3
}

define i32 @uge(i32 %a, i32 %b) noinline {
  %holds0 = icmp uge i32 %a, %b
  %bit0 = zext i1 %holds0 to i32
  %sum0 = add i32 %a, %bit0
  %shifted0 = mul i32 %sum0, 10
  %holds1 = icmp uge i32 %a, %b
  %bit1 = sext i1 %holds1 to i32
  %sum1 = sub i32 %shifted0, %bit1
  %shifted1 = mul i32 %sum1, 10
  %holds2 = icmp uge i32 %a, %b
  %bit2 = zext i1 %holds2 to i32
  %sum2 = sub i32 %shifted1, %bit2
  %shifted2 = mul i32 %sum2, 10
  %holds3 = icmp uge i32 %a, %b
  %bit3 = sext i1 %holds3 to i32
  %sum3 = add i32 %shifted2, %bit3
  ret i32 %sum3
}

define i32 @ugt(i32 %a, i32 %b) noinline {
  %holds0 = icmp ugt i32 %a, %b
  %bit0 = zext i1 %holds0 to i32
  %sum0 = add i32 %a, %bit0
  %shifted0 = mul i32 %sum0, 10
  %holds1 = icmp ugt i32 %a, %b
  %bit1 = sext i1 %holds1 to i32
  %sum1 = sub i32 %shifted0, %bit1
  %shifted1 = mul i32 %sum1, 10
  %holds2 = icmp ugt i32 %a, %b
  %bit2 = zext i1 %holds2 to i32
  %sum2 = sub i32 %shifted1, %bit2
  %shifted2 = mul i32 %sum2, 10
  %holds3 = icmp ugt i32 %a, %b
  %bit3 = sext i1 %holds3 to i32
  %sum3 = add i32 %shifted2, %bit3
  ret i32 %sum3
}

define i32 @ule(i32 %a, i32 %b) noinline {
  %holds0 = icmp ule i32 %a, %b
  %bit0 = zext i1 %holds0 to i32
  %sum0 = add i32 %a, %bit0
  %shifted0 = mul i32 %sum0, 10
  %holds1 = icmp ule i32 %a, %b
  %bit1 = sext i1 %holds1 to i32
  %sum1 = sub i32 %shifted0, %bit1
  %shifted1 = mul i32 %sum1, 10
  %holds2 = icmp ule i32 %a, %b
  %bit2 = zext i1 %holds2 to i32
  %sum2 = sub i32 %shifted1, %bit2
  %shifted2 = mul i32 %sum2, 10
  %holds3 = icmp ule i32 %a, %b
  %bit3 = sext i1 %holds3 to i32
  %sum3 = add i32 %shifted2, %bit3
  ret i32 %sum3
}

define i32 @choose(double %a, double %b) noinline {
  %holds = fcmp ule double %a, %b
  %chosen = select i1 %holds, double 7.0, double %a
  %less = fcmp olt double %a, %b
  %extra = select i1 %less, double 0.0, double 100.0
  %sum = fadd double %chosen, %extra
  %result = fptosi double %sum to i32
  ret i32 %result
}

define i32 @divide(i32 %a, i32 %b) noinline {
  %remainder = srem i32 %a, %b
  %quotient = sdiv exact i32 %a, %b
  %is.exact = icmp eq i32 %remainder, 0
  %result = select i1 %is.exact, i32 %quotient, i32 %remainder
  ret i32 %result
}

define i32 @field(i32 %a, i32 %b) noinline {
  %shifted = lshr i32 %a, 7
  %field = and i32 %shifted, 255
  %index = zext i32 %field to i64
  %at = getelementptr [16 x i8], ptr null, i64 %index
  %result = ptrtoint ptr %at to i32
  ret i32 %result
}

define i32 @main() {
  %got0 = call i32 @ult(i32 5, i32 5)
  %right0 = icmp eq i32 %got0, 5000
  %status0 = select i1 %right0, i32 0, i32 1
  %got1 = call i32 @ult(i32 5, i32 -1)
  %right1 = icmp eq i32 %got1, 6089
  %status1 = select i1 %right1, i32 %status0, i32 2
  %got2 = call i32 @ult(i32 5, i32 4)
  %right2 = icmp eq i32 %got2, 5000
  %status2 = select i1 %right2, i32 %status1, i32 3
  %got3 = call i32 @uge(i32 5, i32 5)
  %right3 = icmp eq i32 %got3, 6089
  %status3 = select i1 %right3, i32 %status2, i32 4
  %got4 = call i32 @uge(i32 5, i32 -1)
  %right4 = icmp eq i32 %got4, 5000
  %status4 = select i1 %right4, i32 %status3, i32 5
  %got5 = call i32 @uge(i32 5, i32 4)
  %right5 = icmp eq i32 %got5, 6089
  %status5 = select i1 %right5, i32 %status4, i32 6
  %got6 = call i32 @ugt(i32 5, i32 5)
  %right6 = icmp eq i32 %got6, 5000
  %status6 = select i1 %right6, i32 %status5, i32 7
  %got7 = call i32 @ugt(i32 5, i32 -1)
  %right7 = icmp eq i32 %got7, 5000
  %status7 = select i1 %right7, i32 %status6, i32 8
  %got8 = call i32 @ugt(i32 5, i32 4)
  %right8 = icmp eq i32 %got8, 6089
  %status8 = select i1 %right8, i32 %status7, i32 9
  %got9 = call i32 @ule(i32 5, i32 5)
  %right9 = icmp eq i32 %got9, 6089
  %status9 = select i1 %right9, i32 %status8, i32 10
  %got10 = call i32 @ule(i32 5, i32 -1)
  %right10 = icmp eq i32 %got10, 6089
  %status10 = select i1 %right10, i32 %status9, i32 11
  %got11 = call i32 @ule(i32 5, i32 4)
  %right11 = icmp eq i32 %got11, 5000
  %status11 = select i1 %right11, i32 %status10, i32 12
  %got12 = call i32 @choose(double 1.0, double 2.0)
  %right12 = icmp eq i32 %got12, 7
  %status12 = select i1 %right12, i32 %status11, i32 13
  %got13 = call i32 @choose(double 3.0, double 2.0)
  %right13 = icmp eq i32 %got13, 103
  %status13 = select i1 %right13, i32 %status12, i32 14
  %got14 = call i32 @choose(double 0x7FF8000000000000, double 2.0)
  %right14 = icmp eq i32 %got14, 107
  %status14 = select i1 %right14, i32 %status13, i32 15
  %got15 = call i32 @divide(i32 -17, i32 5)
  %right15 = icmp eq i32 %got15, -2
  %status15 = select i1 %right15, i32 %status14, i32 16
  %got16 = call i32 @divide(i32 -15, i32 5)
  %right16 = icmp eq i32 %got16, -3
  %status16 = select i1 %right16, i32 %status15, i32 17
  %got17 = call i32 @field(i32 -129, i32 0)
  %right17 = icmp eq i32 %got17, 4064
  %status17 = select i1 %right17, i32 %status16, i32 18
  ret i32 %status17
}
