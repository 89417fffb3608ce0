//! Intrinsics on general registers, and on the state of the processor.

use super::notation::*;

const R: Slot = A.scalar();
const REGISTER: Slot = R.register();
const ZERO_ECX: Slot = HIDDEN.at(RCX);
const EDX_EAX: Slot = LONG.is(Role::Halves);
const LOCATION: Slot = MEMORY.holding(R);

intrinsics! {
    // Arithmetic
    Pure [0: "$"] (BYTE.is(Role::Carry), R.tied(), R) -> (byte_flag(Below), R) {
        Adc I32 "addcarry.32", Adc I64 "addcarry.64", Sbb I32 "subborrow.32", Sbb I64 "subborrow.64",
    }
    Pure [0: CRC32 "sse42.crc32.$"] (R.tied(), B.scalar()) -> (R) {
        Crc32 I32 I8 "32.8", Crc32 I32 I16 "32.16", Crc32 I32 "32.32", Crc32 I64 "64.64",
    }
    Pure [0: BMI "bmi.$"] (R, REGISTER) -> (R) { Bextr I32 "bextr.32", Bextr I64 "bextr.64", }
    Pure [0: BMI2 "bmi.$"] (R, REGISTER) -> (R) { Bzhi I32 "bzhi.32", Bzhi I64 "bzhi.64", }
    Pure [0: BMI2 "bmi.$"] (R, R) -> (R) {
        Pdep I32 "pdep.32", Pdep I64 "pdep.64", Pext I32 "pext.32", Pext I64 "pext.64",
    }
    Pure [0: TBM "tbm.bextri.$"] (R, R.is(Role::Immediate(Immediate::Dword))) -> (R) {
        Bextr I32 "u32", Bextr I64 "u64",
    }

    // Fences, caches and stores
    System [0: "$"] () -> () { Sfence "sse.sfence", Lfence "sse2.lfence", Mfence "sse2.mfence", Wbinvd "wbinvd", }
    System [0: SERIALIZE "$"] () -> () { Serialize "serialize", }
    System [0: WBNOINVD "$"] () -> () { Wbnoinvd "wbnoinvd", }
    System [0: "$"] (MEMORY) -> () { Clflush "sse2.clflush", }
    System [0: CLFLUSHOPT "$"] (MEMORY) -> () { Clflushopt "clflushopt", }
    System [0: CLWB "$"] (MEMORY) -> () { Clwb "clwb", }
    System [0: CLDEMOTE "$"] (MEMORY) -> () { Cldemote "cldemote", }
    System [0: CLZERO "$"] (POINTER.at(RAX)) -> () { Clzero "clzero", }
    System [0: INVPCID "$"] (INT.register().sized(Qword), MEMORY.holding(A)) -> () { Invpcid I8 "invpcid", }
    Writes [0: MOVDIRI "directstore$"] (LOCATION, R) -> () { Movdiri I32 "32", Movdiri I64 "64", }
    Writes [0: MOVDIR64B "$"] (POINTER, MEMORY) -> () { Movdir64b "movdir64b", }
    System [0: ENQCMD "$"] (POINTER, MEMORY) -> (byte_flag(Equal)) { Enqcmd "enqcmd", Enqcmds "enqcmds", }
    Writes [0: RAOINT "$"] (LOCATION, R) -> () {
        Aadd I32 "aadd32", Aand I32 "aand32", Aor I32 "aor32", Axor I32 "axor32",
        Aadd I64 "aadd64", Aand I64 "aand64", Aor I64 "aor64", Axor I64 "axor64",
    }

    // Saving and restoring state
    System [0: "sse.$"] (LOCATION) -> () { Ldmxcsr I32 "ldmxcsr", Stmxcsr I32 "stmxcsr", }
    System [0: AVX "avx.$"] () -> () { Vzeroupper "vzeroupper", Vzeroall "vzeroall", }
    System [0: FXSR "$"] (MEMORY) -> () {
        Fxsave "fxsave", Fxsave64 "fxsave64", Fxrstor "fxrstor", Fxrstor64 "fxrstor64",
    }
    System [0: XSAVE "$"] (MEMORY, EDX, EAX) -> () {
        Xsave "xsave", Xsave64 "xsave64", Xrstor "xrstor", Xrstor64 "xrstor64",
    }
    System [0: XSAVEOPT "$"] (MEMORY, EDX, EAX) -> () { Xsaveopt "xsaveopt", Xsaveopt64 "xsaveopt64", }
    System [0: XSAVEC "$"] (MEMORY, EDX, EAX) -> () { Xsavec "xsavec", Xsavec64 "xsavec64", }
    System [0: XSAVES "$"] (MEMORY, EDX, EAX) -> () {
        Xsaves "xsaves", Xsaves64 "xsaves64", Xrstors "xrstors", Xrstors64 "xrstors64",
    }

    // Special registers and counters
    System [0: "flags.$.u64"] () -> (LONG) { Pushfq "read", }
    System [0: "flags.$.u64"] (LONG) -> () { Popfq "write", }
    System [0: "$"] () -> (EDX_EAX) { Rdtsc "rdtsc", }
    System [0: "$"] () -> (EDX_EAX, ECX) { Rdtscp "rdtscp", }
    System [0: "$"] (ECX) -> (EDX_EAX) { Rdpmc "rdpmc", Xgetbv "xgetbv", }
    System [0: "$"] (ECX, EDX, EAX) -> () { Xsetbv "xsetbv", }
    System [0: RDPRU "$"] (ECX) -> (EDX_EAX) { Rdpru "rdpru", }
    System [0: RDPID "$"] () -> (INT.sized(Qword)) { Rdpid "rdpid", }
    System [0: PKU "$"] (ZERO_ECX) -> (EAX, HIDDEN.at(RDX)) { Rdpkru "rdpkru", }
    System [0: PKU "$"] (EAX, ZERO_ECX, HIDDEN.at(RDX)) -> () { Wrpkru "wrpkru", }
    System [0: FSGSBASE "$"] () -> (R) {
        Rdfsbase I32 "rdfsbase.32", Rdfsbase I64 "rdfsbase.64", Rdgsbase I32 "rdgsbase.32", Rdgsbase I64 "rdgsbase.64",
    }
    System [0: FSGSBASE "$"] (REGISTER) -> () {
        Wrfsbase I32 "wrfsbase.32", Wrfsbase I64 "wrfsbase.64", Wrgsbase I32 "wrgsbase.32", Wrgsbase I64 "wrgsbase.64",
    }
    System [0: RDRND "rdrand.$"] () -> (R, flag(Below)) { Rdrand I16 "16", Rdrand I32 "32", Rdrand I64 "64", }
    System [0: RDSEED "rdseed.$"] () -> (R, flag(Below)) { Rdseed I16 "16", Rdseed I32 "32", Rdseed I64 "64", }
    System [0: PTWRITE "ptwrite$"] (R) -> () { Ptwrite I32 "32", Ptwrite I64 "64", }

    // Waiting, and interrupts
    System [0: "$"] () -> () { Pause "sse2.pause", }
    System [0: SSE3 "sse3.$"] (POINTER.at(RAX), ECX, EDX) -> () { Monitor "monitor", }
    System [0: SSE3 "sse3.$"] (ECX, EAX) -> () { Mwait "mwait", }
    System [0: MWAITX "$"] (POINTER.at(RAX), ECX, EDX) -> () { Monitorx "monitorx", }
    System [0: MWAITX "$"] (ECX, EAX, INT.at(RBX)) -> () { Mwaitx "mwaitx", }
    System [0: WAITPKG "$"] (POINTER.register()) -> () { Umonitor "umonitor", }
    System [0: WAITPKG "$"] (INT.register(), EDX, EAX) -> (byte_flag(Below)) { Umwait "umwait", Tpause "tpause", }
    System [0: UINTR "$"] () -> () { Clui "clui", Stui "stui", }
    System [0: UINTR "$"] () -> (byte_flag(Below)) { Testui "testui", }
    System [0: UINTR "$"] (LONG.register()) -> () { Senduipi "senduipi", }

    // Transactions
    System [0: RTM "$"] () -> (EAX) { Xbegin "xbegin", }
    System [0: RTM "$"] () -> () { Xend "xend", }
    System [0: RTM "$"] (IMM8) -> () { Xabort "xabort", }
    System [0: RTM "$"] () -> (flag(NotEqual)) { Xtest "xtest", }
    System [0: TSXLDTRK "$"] () -> () { Xsusldtrk "xsusldtrk", Xresldtrk "xresldtrk", }

    // The shadow stack. Where there is none, `rdssp` does nothing.
    System [0: "$"] (R.tied()) -> (R) { Rdsspd I32 "rdsspd", Rdsspq I64 "rdsspq", }
    System [0: "$"] (REGISTER) -> () { Incsspd I32 "incsspd", Incsspq I64 "incsspq", }
    System [0: "$"] (R, LOCATION.leading()) -> () {
        Wrssd I32 "wrssd", Wrssq I64 "wrssq", Wrussd I32 "wrussd", Wrussq I64 "wrussq",
    }
    System [0: "$"] (LOCATION) -> () { Rstorssp I64 "rstorssp", Clrssbsy I64 "clrssbsy", }
    System [0: "$"] () -> () { Saveprevssp "saveprevssp", Setssbsy "setssbsy", }
}
