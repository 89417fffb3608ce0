; Names stay text, whatever they hold.
; EXPECT: exit 7
source_filename = "a \22file\22\0A</script>.c"

@"a \22cell\22; <b>\\" = dso_local global i32 7, section "odd \22section\22"

define dso_local i32 @"</script><img src=x onerror=\22document.title=1\22>\0A../&amp;"(i32 %"label %x") noinline {
"first: <i>":
  %"sum }" = add i32 %"label %x", 0
  br label %"last\\l"
"last\\l":
  ret i32 %"sum }"
}

define i32 @main() {
  %cell = load i32, ptr @"a \22cell\22; <b>\\"
  %same = call i32 @"</script><img src=x onerror=\22document.title=1\22>\0A../&amp;"(i32 %cell)
  ret i32 %same
}
