; EXPECT: exit 3

@counter = global i32 3, !my.kind !0 #0

define i32 @main() "my-attribute"="1" "zero-call-used-regs"="skip" !my.kind !0 {
  %value = load i32, ptr @counter, !my.kind !0
  ret i32 %value
}

attributes #0 = { "my-attribute" }

!my.list = !{!0}
!llvm.module.flags = !{!1}
!0 = !{}
!1 = !{i32 1, !"my flag", i32 1}
