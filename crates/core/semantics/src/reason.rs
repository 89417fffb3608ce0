//! Why an operation gave poison, or had undefined behaviour.

use bezoar_ir::keywords;

keywords! {
    /// Each keyword completes "the result is poison because".
    pub enum PoisonReason {
        Constant = "it is written as `poison`",
        SignedOverflow = "it overflows as a signed number, which `nsw` rules out",
        UnsignedOverflow = "it overflows as an unsigned number, which `nuw` rules out",
        Inexact = "there is a remainder, which `exact` rules out",
        SharedBits = "the operands have a bit in common, which `disjoint` rules out",
        Negative = "the operand is negative, which `nneg` rules out",
        SignsDiffer = "the operands differ in sign, which `samesign` rules out",
        WideShift = "the shift amount is not less than the width",
        OutOfRange = "the value does not fit the integer type",
        LaneOutOfRange = "the vector has no such lane",
        NotANumber = "an operand or the result is NaN, which `nnan` rules out",
        Infinity = "an operand or the result is infinite, which `ninf` rules out",
        ZeroOperand = "the operand is zero, which the call rules out",
        LeastOperand = "the operand is the least signed number, which the call rules out",
        AddressOverflow = "the address wraps around, which the flags rule out",
        OutOfBounds = "the address leaves its allocation, which `inbounds` rules out",
    }
}

keywords! {
    pub enum Undefined {
        DivisionByZero = "division by zero",
        DivisionOverflow = "division of the least signed number by -1",
        PoisonDivisor = "division by poison",
    }
}
