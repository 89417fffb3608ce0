//! Every form of instruction, with its syntax and its encodings, from the ARMv7 architecture reference manuals.
//!
//! A syntax marks its operands with `%` and the letter of their [`Kind`](crate::asm::Kind). An encoding is
//! `FLAGS|BITS|RULES`, and the first one that fits is used.
//!
//! - `FLAGS` is `n` if it never sets the flags, `a` if always, `o` if only outside an IT block, and `s` if bit `S` says.
//! - In `BITS`, `a` to `e` are the operands, from their highest bit down. A capital is the lowest bit of a single-precision
//!   register, and `U` is set unless the operand with `±` is negative.
//! - `RULES` are listed with [`Rule`](crate::asm::rows::Rule).

macro_rules! forms {
    ($($name:ident $mnemonic:literal $syntax:literal [$($row:expr),*])*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Form { $($name,)* }

        pub(crate) const TABLE: &[(Form, &str, &str, &[&str])] = &[$((Form::$name, $mnemonic, $syntax, &[$($row),*]),)*];
    };
}

/// Fills the places that its arguments name into an encoding that several instructions share.
macro_rules! like {
    (immediate $op:literal) => {
        concat!("s|11110c0", $op, "Sbbbb 0cccaaaacccccccc|c~")
    };
    (shifted $op:literal) => {
        concat!("s|1110101", $op, "Sbbbb 0dddaaaaddddcccc|")
    };
    (narrow $op:literal) => {
        concat!("o|010000", $op, "cccaaa|b=a d=0")
    };
    (swapped $op:literal) => {
        concat!("o|010000", $op, "bbbaaa|c=a d=0")
    };
    (test immediate $op:literal) => {
        concat!("a|11110b0", $op, "1aaaa 0bbb1111bbbbbbbb|b~")
    };
    (test shifted $op:literal) => {
        concat!("a|1110101", $op, "1aaaa 0ccc1111ccccbbbb|")
    };
    (shift immediate $kind:literal) => {
        concat!("s|11101010010S1111 0cccaaaacc", $kind, "bbbb|c>")
    };
    (shift $kind:literal) => {
        concat!("s|111110100", $kind, "Sbbbb 1111aaaa0000cccc|")
    };
    (extend $op:literal) => {
        concat!("n|111110100", $op, "1111 1111aaaa1000bbbb|")
    };
    (bits $first:literal $second:literal) => {
        concat!("n|111110101", $first, "cccc 1111aaaa10", $second, "bbbb|c<b")
    };
    (long $op:literal) => {
        concat!("n|111110111", $op, "cccc aaaabbbb0000dddd|")
    };
    (above $sign:literal $op:literal) => {
        concat!("n|1111100", $sign, "1", $op, "bbbb aaaacccccccccccc|")
    };
    (below $sign:literal $op:literal) => {
        concat!("n|1111100", $sign, "0", $op, "bbbb aaaa1100cccccccc|c-")
    };
    (indexed $sign:literal $op:literal) => {
        concat!("n|1111100", $sign, "0", $op, "bbbb aaaa000000ddcccc|")
    };
    (updating $before:literal $op:literal) => {
        concat!("n|111110000", $op, "bbbb aaaa1", $before, "U1cccccccc|c±")
    };
    (float $op:literal $size:literal $more:literal) => {
        concat!("n|11101110", $op, "bbbb aaaa101", $size, "B", $more, "C0cccc|")
    };
    (unary $op:literal $size:literal $more:literal) => {
        concat!("n|111011101A11", $op, " aaaa101", $size, $more, "1B0bbbb|")
    };
    (directed $mode:literal $size:literal) => {
        concat!("n|111111101A1110", $mode, " aaaa101", $size, "01B0bbbb|")
    };
    (transfer $loads:literal $size:literal) => {
        concat!("n|11101101UA0", $loads, "bbbb aaaa101", $size, "cccccccc|c/4 c±")
    };
}

#[rustfmt::skip]
forms! {
    AddImmediate "add" "%r, %r, %i" ["o|0001110cccbbbaaa|", "o|00110aaacccccccc|b=a", "n|10101aaacccccccc|b=13 c/4",
        "n|101100000ccccccc|a=13 b=13 c/4", like!(immediate "1000"), "n|11110c100000bbbb 0cccaaaacccccccc|"]
    SubtractImmediate "sub" "%r, %r, %i" ["o|0001111cccbbbaaa|", "o|00111aaacccccccc|b=a", "n|101100001ccccccc|a=13 b=13 c/4",
        like!(immediate "1101"), "n|11110c101010bbbb 0cccaaaacccccccc|"]
    AddInPlace "add" "%r, %r" ["n|01000100abbbbaaa|"]
    Add "add" "%r, %r, %r%h" ["o|0001100cccbbbaaa|d=0", "n|01000100accccaaa|b=a d=0", "n|01000100abbbbaaa|c=a d=0", like!(shifted "1000")]
    Subtract "sub" "%r, %r, %r%h" ["o|0001101cccbbbaaa|d=0", like!(shifted "1101")]
    AddCarryImmediate "adc" "%r, %r, %i" [like!(immediate "1010")]
    AddCarry "adc" "%r, %r, %r%h" [like!(narrow "0101"), like!(swapped "0101"), like!(shifted "1010")]
    SubtractCarryImmediate "sbc" "%r, %r, %i" [like!(immediate "1011")]
    SubtractCarry "sbc" "%r, %r, %r%h" [like!(narrow "0110"), like!(shifted "1011")]
    SubtractFromImmediate "rsb" "%r, %r, %i" ["o|0100001001bbbaaa|c=0", like!(immediate "1110")]
    SubtractFrom "rsb" "%r, %r, %r%h" [like!(shifted "1110")]
    AndImmediate "and" "%r, %r, %i" [like!(immediate "0000")]
    And "and" "%r, %r, %r%h" [like!(narrow "0000"), like!(swapped "0000"), like!(shifted "0000")]
    ClearImmediate "bic" "%r, %r, %i" [like!(immediate "0001")]
    Clear "bic" "%r, %r, %r%h" [like!(narrow "1110"), like!(shifted "0001")]
    OrImmediate "orr" "%r, %r, %i" [like!(immediate "0010")]
    Or "orr" "%r, %r, %r%h" [like!(narrow "1100"), like!(swapped "1100"), like!(shifted "0010")]
    OrNotImmediate "orn" "%r, %r, %i" [like!(immediate "0011")]
    OrNot "orn" "%r, %r, %r%h" [like!(shifted "0011")]
    XorImmediate "eor" "%r, %r, %i" [like!(immediate "0100")]
    Xor "eor" "%r, %r, %r%h" [like!(narrow "0001"), like!(swapped "0001"), like!(shifted "0100")]

    MoveImmediate "mov" "%r, %i" ["o|00100aaabbbbbbbb|", "s|11110b00010S1111 0bbbaaaabbbbbbbb|b~", "n|11110b100100bbbb 0bbbaaaabbbbbbbb|bw"]
    Move "mov" "%r, %r" ["n|01000110abbbbaaa|", "o|0000000000bbbaaa|", "s|11101010010S1111 0000aaaa0000bbbb|"]
    MoveLow "movw" "%r, %w" ["n|11110b100100bbbb 0bbbaaaabbbbbbbb|bw"]
    MoveHigh "movt" "%r, %w" ["n|11110b101100bbbb 0bbbaaaabbbbbbbb|bw"]
    NotImmediate "mvn" "%r, %i" ["s|11110b00011S1111 0bbbaaaabbbbbbbb|b~"]
    Not "mvn" "%r, %r%h" ["o|0100001111bbbaaa|c=0", "s|11101010011S1111 0cccaaaaccccbbbb|"]

    CompareImmediate "cmp" "%r, %i" ["a|00101aaabbbbbbbb|", like!(test immediate "1101")]
    Compare "cmp" "%r, %r%h" ["a|0100001010bbbaaa|c=0", "a|01000101abbbbaaa|c=0", like!(test shifted "1101")]
    CompareNegatedImmediate "cmn" "%r, %i" [like!(test immediate "1000")]
    CompareNegated "cmn" "%r, %r%h" ["a|0100001011bbbaaa|c=0", like!(test shifted "1000")]
    TestImmediate "tst" "%r, %i" [like!(test immediate "0000")]
    Test "tst" "%r, %r%h" ["a|0100001000bbbaaa|c=0", like!(test shifted "0000")]
    TestEqualImmediate "teq" "%r, %i" [like!(test immediate "0100")]
    TestEqual "teq" "%r, %r%h" [like!(test shifted "0100")]

    ShiftLeftImmediate "lsl" "%r, %r, %i" ["o|00000cccccbbbaaa|c>", like!(shift immediate "00")]
    ShiftRightImmediate "lsr" "%r, %r, %i" ["o|00001cccccbbbaaa|c>", like!(shift immediate "01")]
    ShiftSignedImmediate "asr" "%r, %r, %i" ["o|00010cccccbbbaaa|c>", like!(shift immediate "10")]
    RotateImmediate "ror" "%r, %r, %i" [like!(shift immediate "11")]
    ShiftLeft "lsl" "%r, %r, %r" [like!(narrow "0010"), like!(shift "00")]
    ShiftRight "lsr" "%r, %r, %r" [like!(narrow "0011"), like!(shift "01")]
    ShiftSigned "asr" "%r, %r, %r" [like!(narrow "0100"), like!(shift "10")]
    Rotate "ror" "%r, %r, %r" [like!(narrow "0111"), like!(shift "11")]

    Multiply "mul" "%r, %r, %r" [like!(swapped "1101"), like!(narrow "1101"), "n|111110110000bbbb 1111aaaa0000cccc|"]
    MultiplyAdd "mla" "%r, %r, %r, %r" ["n|111110110000bbbb ddddaaaa0000cccc|"]
    MultiplySubtract "mls" "%r, %r, %r, %r" ["n|111110110000bbbb ddddaaaa0001cccc|"]
    MultiplyLongSigned "smull" "%r, %r, %r, %r" [like!(long "000")]
    MultiplyLong "umull" "%r, %r, %r, %r" [like!(long "010")]
    AccumulateLongSigned "smlal" "%r, %r, %r, %r" [like!(long "100")]
    AccumulateLong "umlal" "%r, %r, %r, %r" [like!(long "110")]
    DivideSigned "sdiv" "%r, %r, %r" ["n|111110111001bbbb 1111aaaa1111cccc|"]
    Divide "udiv" "%r, %r, %r" ["n|111110111011bbbb 1111aaaa1111cccc|"]

    ExtendHalfSigned "sxth" "%r, %r" ["n|1011001000bbbaaa|", like!(extend "000")]
    ExtendByteSigned "sxtb" "%r, %r" ["n|1011001001bbbaaa|", like!(extend "100")]
    ExtendHalf "uxth" "%r, %r" ["n|1011001010bbbaaa|", like!(extend "001")]
    ExtendByte "uxtb" "%r, %r" ["n|1011001011bbbaaa|", like!(extend "101")]
    ExtractSigned "sbfx" "%r, %r, %i, %i" ["n|111100110100bbbb 0cccaaaacc0ddddd|d1"]
    Extract "ubfx" "%r, %r, %i, %i" ["n|111100111100bbbb 0cccaaaacc0ddddd|d1"]
    SwapBytes "rev" "%r, %r" ["n|1011101000bbbaaa|", like!(bits "001" "00")]
    SwapInHalves "rev16" "%r, %r" ["n|1011101001bbbaaa|", like!(bits "001" "01")]
    SwapSigned "revsh" "%r, %r" ["n|1011101011bbbaaa|", like!(bits "001" "11")]
    ReverseBits "rbit" "%r, %r" [like!(bits "001" "10")]
    LeadingZeros "clz" "%r, %r" [like!(bits "011" "00")]

    Load "ldr" "%r, [%r%o]" ["n|01101cccccbbbaaa|c/4", "n|10011aaacccccccc|b=13 c/4", like!(above "0" "101"), like!(below "0" "101")]
    LoadHalf "ldrh" "%r, [%r%o]" ["n|10001cccccbbbaaa|c/2", like!(above "0" "011"), like!(below "0" "011")]
    LoadByte "ldrb" "%r, [%r%o]" ["n|01111cccccbbbaaa|", like!(above "0" "001"), like!(below "0" "001")]
    LoadHalfSigned "ldrsh" "%r, [%r%o]" [like!(above "1" "011"), like!(below "1" "011")]
    LoadByteSigned "ldrsb" "%r, [%r%o]" [like!(above "1" "001"), like!(below "1" "001")]
    Store "str" "%r, [%r%o]" ["n|01100cccccbbbaaa|c/4", "n|10010aaacccccccc|b=13 c/4", like!(above "0" "100"), like!(below "0" "100")]
    StoreHalf "strh" "%r, [%r%o]" ["n|10000cccccbbbaaa|c/2", like!(above "0" "010"), like!(below "0" "010")]
    StoreByte "strb" "%r, [%r%o]" ["n|01110cccccbbbaaa|", like!(above "0" "000"), like!(below "0" "000")]
    LoadIndexed "ldr" "%r, [%r, %r%x]" ["n|0101100cccbbbaaa|d=0", like!(indexed "0" "101")]
    LoadHalfIndexed "ldrh" "%r, [%r, %r%x]" ["n|0101101cccbbbaaa|d=0", like!(indexed "0" "011")]
    LoadByteIndexed "ldrb" "%r, [%r, %r%x]" ["n|0101110cccbbbaaa|d=0", like!(indexed "0" "001")]
    LoadHalfSignedIndexed "ldrsh" "%r, [%r, %r%x]" ["n|0101111cccbbbaaa|d=0", like!(indexed "1" "011")]
    LoadByteSignedIndexed "ldrsb" "%r, [%r, %r%x]" ["n|0101011cccbbbaaa|d=0", like!(indexed "1" "001")]
    StoreIndexed "str" "%r, [%r, %r%x]" ["n|0101000cccbbbaaa|d=0", like!(indexed "0" "100")]
    StoreHalfIndexed "strh" "%r, [%r, %r%x]" ["n|0101001cccbbbaaa|d=0", like!(indexed "0" "010")]
    StoreByteIndexed "strb" "%r, [%r, %r%x]" ["n|0101010cccbbbaaa|d=0", like!(indexed "0" "000")]
    LoadBefore "ldr" "%r, [%r, %i]!" [like!(updating "1" "101")]
    LoadAfter "ldr" "%r, [%r], %i" [like!(updating "0" "101")]
    LoadByteAfter "ldrb" "%r, [%r], %i" [like!(updating "0" "001")]
    StoreBefore "str" "%r, [%r, %i]!" [like!(updating "1" "100")]
    StoreAfter "str" "%r, [%r], %i" [like!(updating "0" "100")]
    StoreByteAfter "strb" "%r, [%r], %i" [like!(updating "0" "000")]
    LoadPair "ldrd" "%r, %r, [%r%o]" ["n|11101001U101cccc aaaabbbbdddddddd|d/4 d±"]
    StorePair "strd" "%r, %r, [%r%o]" ["n|11101001U100cccc aaaabbbbdddddddd|d/4 d±"]
    Push "push" "%l" ["n|1011010aaaaaaaaa|a^14", "n|1111100001001101 aaaa110100000100|a!", "n|1110100100101101 aaaaaaaaaaaaaaaa|"]
    Pop "pop" "%l" ["n|1011110aaaaaaaaa|a^15", "n|1111100001011101 aaaa101100000100|a!", "n|1110100010111101 aaaaaaaaaaaaaaaa|"]
    LoadMany "ldmia" "%r!, %l" ["n|11001aaabbbbbbbb|", "n|111010001011aaaa bbbbbbbbbbbbbbbb|"]
    StoreMany "stmia" "%r!, %l" ["n|11000aaabbbbbbbb|", "n|111010001010aaaa bbbbbbbbbbbbbbbb|"]
    StoreManyBelow "stmdb" "%r!, %l" ["n|111010010010aaaa bbbbbbbbbbbbbbbb|"]

    LoadExclusive "ldrex" "%r, [%r%o]" ["n|111010000101bbbb aaaa1111cccccccc|c/4"]
    LoadHalfExclusive "ldrexh" "%r, [%r]" ["n|111010001101bbbb aaaa111101011111|"]
    LoadByteExclusive "ldrexb" "%r, [%r]" ["n|111010001101bbbb aaaa111101001111|"]
    LoadPairExclusive "ldrexd" "%r, %r, [%r]" ["n|111010001101cccc aaaabbbb01111111|"]
    StoreExclusive "strex" "%r, %r, [%r%o]" ["n|111010000100cccc bbbbaaaadddddddd|d/4"]
    StoreHalfExclusive "strexh" "%r, %r, [%r]" ["n|111010001100cccc bbbb11110101aaaa|"]
    StoreByteExclusive "strexb" "%r, %r, [%r]" ["n|111010001100cccc bbbb11110100aaaa|"]
    StorePairExclusive "strexd" "%r, %r, %r, [%r]" ["n|111010001100dddd bbbbcccc0111aaaa|"]
    ClearExclusive "clrex" "" ["n|1111001110111111 1000111100101111|"]
    MemoryBarrier "dmb" "%b" ["n|1111001110111111 100011110101aaaa|"]
    SynchronisationBarrier "dsb" "%b" ["n|1111001110111111 100011110100aaaa|"]
    InstructionBarrier "isb" "%b" ["n|1111001110111111 1000111101101111|a=15"]

    Branch "b" "%t" ["n|1111000000000000 1001000000000000|"]
    Call "bl" "%t" ["n|1111000000000000 1101000000000000|"]
    BranchIfZero "cbz" "%r, %t" ["n|1011000100000aaa|"]
    BranchUnlessZero "cbnz" "%r, %t" ["n|1011100100000aaa|"]
    BranchTo "bx" "%r" ["n|010001110aaaa000|"]
    CallTo "blx" "%r" ["n|010001111aaaa000|"]
    BranchByByte "tbb" "[%r, %r]" ["n|111010001101aaaa 111100000000bbbb|"]
    BranchByHalf "tbh" "[%r, %r, lsl #1]" ["n|111010001101aaaa 111100000001bbbb|"]
    It "it" "%c" ["n|10111111aaaaaaaa|"]

    Nothing "nop" "" ["n|1011111100000000|"]
    Yield "yield" "" ["n|1011111100010000|"]
    WaitForEvent "wfe" "" ["n|1011111100100000|"]
    WaitForInterrupt "wfi" "" ["n|1011111100110000|"]
    SendEvent "sev" "" ["n|1011111101000000|"]
    Undefined "udf" "%i" ["n|11011110aaaaaaaa|"]
    Supervisor "svc" "%i" ["n|11011111aaaaaaaa|"]
    Breakpoint "bkpt" "%i" ["n|10111110aaaaaaaa|"]
    EnableInterrupts "cpsie" "i" ["n|1011011001100010|"]
    DisableInterrupts "cpsid" "i" ["n|1011011001110010|"]
    EnableFaults "cpsie" "f" ["n|1011011001100001|"]
    DisableFaults "cpsid" "f" ["n|1011011001110001|"]
    ReadSpecial "mrs" "%r, %y" ["n|1111001111101111 1000aaaabbbbbbbb|"]
    WriteSpecial "msr" "%y, %r" ["n|111100111000bbbb 10001000aaaaaaaa|"]
    ReadSystem "mrc" "p15, %i, %r, c%n, c%n, %i" ["n|11101110aaa1cccc bbbb1111eee1dddd|"]
    WriteSystem "mcr" "p15, %i, %r, c%n, c%n, %i" ["n|11101110aaa0cccc bbbb1111eee1dddd|"]

    AddSingle "vadd.f32" "%s, %s, %s" [like!(float "0A11" "0" "0")]
    AddDouble "vadd.f64" "%d, %d, %d" [like!(float "0A11" "1" "0")]
    SubtractSingle "vsub.f32" "%s, %s, %s" [like!(float "0A11" "0" "1")]
    SubtractDouble "vsub.f64" "%d, %d, %d" [like!(float "0A11" "1" "1")]
    MultiplySingle "vmul.f32" "%s, %s, %s" [like!(float "0A10" "0" "0")]
    MultiplyDouble "vmul.f64" "%d, %d, %d" [like!(float "0A10" "1" "0")]
    DivideSingle "vdiv.f32" "%s, %s, %s" [like!(float "1A00" "0" "0")]
    DivideDouble "vdiv.f64" "%d, %d, %d" [like!(float "1A00" "1" "0")]
    FuseSingle "vfma.f32" "%s, %s, %s" [like!(float "1A10" "0" "0")]
    FuseDouble "vfma.f64" "%d, %d, %d" [like!(float "1A10" "1" "0")]
    MoveSingle "vmov.f32" "%s, %s" [like!(unary "0000" "0" "0")]
    MoveDouble "vmov.f64" "%d, %d" [like!(unary "0000" "1" "0")]
    MagnitudeSingle "vabs.f32" "%s, %s" [like!(unary "0000" "0" "1")]
    MagnitudeDouble "vabs.f64" "%d, %d" [like!(unary "0000" "1" "1")]
    NegateSingle "vneg.f32" "%s, %s" [like!(unary "0001" "0" "0")]
    NegateDouble "vneg.f64" "%d, %d" [like!(unary "0001" "1" "0")]
    RootSingle "vsqrt.f32" "%s, %s" [like!(unary "0001" "0" "1")]
    RootDouble "vsqrt.f64" "%d, %d" [like!(unary "0001" "1" "1")]
    RoundAwaySingle "vrinta.f32" "%s, %s" [like!(directed "00" "0")]
    RoundAwayDouble "vrinta.f64" "%d, %d" [like!(directed "00" "1")]
    RoundEvenSingle "vrintn.f32" "%s, %s" [like!(directed "01" "0")]
    RoundEvenDouble "vrintn.f64" "%d, %d" [like!(directed "01" "1")]
    CeilingSingle "vrintp.f32" "%s, %s" [like!(directed "10" "0")]
    CeilingDouble "vrintp.f64" "%d, %d" [like!(directed "10" "1")]
    FloorSingle "vrintm.f32" "%s, %s" [like!(directed "11" "0")]
    FloorDouble "vrintm.f64" "%d, %d" [like!(directed "11" "1")]
    RoundSingle "vrintr.f32" "%s, %s" [like!(unary "0110" "0" "0")]
    RoundDouble "vrintr.f64" "%d, %d" [like!(unary "0110" "1" "0")]
    TruncateSingle "vrintz.f32" "%s, %s" [like!(unary "0110" "0" "1")]
    TruncateDouble "vrintz.f64" "%d, %d" [like!(unary "0110" "1" "1")]
    RoundExactSingle "vrintx.f32" "%s, %s" [like!(unary "0111" "0" "0")]
    RoundExactDouble "vrintx.f64" "%d, %d" [like!(unary "0111" "1" "0")]
    CompareSingle "vcmp.f32" "%s, %s" [like!(unary "0100" "0" "0")]
    CompareDouble "vcmp.f64" "%d, %d" [like!(unary "0100" "1" "0")]
    CompareSingleWithZero "vcmp.f32" "%s, #0" ["n|111011101A110101 aaaa101001000000|"]
    CompareDoubleWithZero "vcmp.f64" "%d, #0" ["n|1110111010110101 aaaa101101000000|"]
    SingleToDouble "vcvt.f64.f32" "%d, %s" [like!(unary "0111" "0" "1")]
    DoubleToSingle "vcvt.f32.f64" "%s, %d" [like!(unary "0111" "1" "1")]
    UnsignedToSingle "vcvt.f32.u32" "%s, %s" [like!(unary "1000" "0" "0")]
    UnsignedToDouble "vcvt.f64.u32" "%d, %s" [like!(unary "1000" "1" "0")]
    SignedToSingle "vcvt.f32.s32" "%s, %s" [like!(unary "1000" "0" "1")]
    SignedToDouble "vcvt.f64.s32" "%d, %s" [like!(unary "1000" "1" "1")]
    SingleToUnsigned "vcvt.u32.f32" "%s, %s" [like!(unary "1100" "0" "1")]
    DoubleToUnsigned "vcvt.u32.f64" "%s, %d" [like!(unary "1100" "1" "1")]
    SingleToSigned "vcvt.s32.f32" "%s, %s" [like!(unary "1101" "0" "1")]
    DoubleToSigned "vcvt.s32.f64" "%s, %d" [like!(unary "1101" "1" "1")]
    SingleImmediate "vmov.f32" "%s, %f" ["n|111011101A11bbbb aaaa10100000bbbb|"]
    DoubleImmediate "vmov.f64" "%d, %f" ["n|111011101011bbbb aaaa10110000bbbb|"]
    WordToSingle "vmov" "%s, %r" ["n|111011100000aaaa bbbb1010A0010000|"]
    SingleToWord "vmov" "%r, %s" ["n|111011100001bbbb aaaa1010B0010000|"]
    WordsToDouble "vmov" "%d, %r, %r" ["n|111011000100cccc bbbb10110001aaaa|"]
    DoubleToWords "vmov" "%r, %r, %d" ["n|111011000101bbbb aaaa10110001cccc|"]
    LoadSingle "vldr" "%s, [%r%o]" [like!(transfer "1" "0")]
    LoadDouble "vldr" "%d, [%r%o]" [like!(transfer "1" "1")]
    StoreSingle "vstr" "%s, [%r%o]" [like!(transfer "0" "0")]
    StoreDouble "vstr" "%d, [%r%o]" [like!(transfer "0" "1")]
    PushDoubles "vpush" "%v" ["n|1110110100101101 aaaa1011aaaaaaaa|"]
    PopDoubles "vpop" "%v" ["n|1110110010111101 aaaa1011aaaaaaaa|"]
    ReadFloatFlags "vmrs" "apsr_nzcv, fpscr" ["n|1110111011110001 1111101000010000|"]
    ReadFloatStatus "vmrs" "%r, fpscr" ["n|1110111011110001 aaaa101000010000|"]
    WriteFloatStatus "vmsr" "fpscr, %r" ["n|1110111011100001 aaaa101000010000|"]
}
