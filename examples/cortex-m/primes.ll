; A bare-metal program for a Cortex-M3, with no library and no start-up file. docs/arm.md says how to run it.

target triple = "thumbv7m-none-eabi"

@stack_top = external global i8
@vectors = constant [2 x ptr] [ptr @stack_top, ptr @reset], section ".vectors"
@greeting = private constant [19 x i8] c"primes below 1000:\00"

; Semihosting: the debugger or emulator acts on a request in r0 and r1.
define internal void @request(i32 %operation, ptr %argument) {
  call i32 asm sideeffect "bkpt 0xab", "={r0},0,{r1},~{memory}"(i32 %operation, ptr %argument)
  ret void
}

define internal void @put(i8 %character) {
  %cell = alloca i8
  store i8 %character, ptr %cell
  call void @request(i32 3, ptr %cell)
  ret void
}

define internal void @put_number(i32 %number) {
entry:
  %rest = udiv i32 %number, 10
  %is_last = icmp eq i32 %rest, 0
  br i1 %is_last, label %digit, label %more

more:
  call void @put_number(i32 %rest)
  br label %digit

digit:
  %value = urem i32 %number, 10
  %narrow = trunc i32 %value to i8
  %character = add i8 %narrow, 48
  call void @put(i8 %character)
  ret void
}

define internal i1 @is_prime(i32 %number) {
entry:
  br label %search

search:
  %divisor = phi i32 [ 2, %entry ], [ %next, %search ]
  %next = add i32 %divisor, 1
  %remainder = urem i32 %number, %divisor
  %divides = icmp eq i32 %remainder, 0
  br i1 %divides, label %found, label %search

found:
  %is_itself = icmp eq i32 %divisor, %number
  ret i1 %is_itself
}

define void @reset() noreturn nounwind {
entry:
  br label %count

count:
  %number = phi i32 [ 2, %entry ], [ %next, %count ]
  %so_far = phi i32 [ 0, %entry ], [ %total, %count ]
  %is_prime = call i1 @is_prime(i32 %number)
  %one = zext i1 %is_prime to i32
  %total = add i32 %so_far, %one
  %next = add i32 %number, 1
  %is_done = icmp eq i32 %next, 1000
  br i1 %is_done, label %report, label %count

report:
  call void @request(i32 4, ptr @greeting)
  call void @put(i8 32)
  call void @put_number(i32 %total)
  call void @put(i8 10)
  ; Exit, with the reason "the application has finished".
  call void @request(i32 24, ptr inttoptr (i32 u0x20026 to ptr))
  unreachable
}
