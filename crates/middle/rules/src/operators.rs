//! The operations and functions that a rule can name.

/// How an operator's operands and result are typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Typing {
    /// All are one integer type.
    Integer,
    Float,
    Compare,
    /// From integers of one type to -1, 0 or 1 in another.
    Order,
    Select,
    Widen,
    Narrow,
    /// From integers of one type to `i1`.
    Test,
    /// From anything to any integer.
    Measure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// With the matcher's spelling of its `Head`.
    Instruction(&'static str),
    Intrinsic(&'static str),
    /// Of constants only.
    Function,
    /// A query about a matched value, whose result is a constant.
    Query,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Operator {
    pub name: &'static str,
    pub arity: usize,
    pub(crate) typing: Typing,
    pub(crate) role: Role,
}

impl Operator {
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        OPERATORS.iter().find(|operator| operator.name == name)
    }

    pub(crate) fn is_commutative(&self) -> bool {
        matches!(self.name, "add" | "mul" | "and" | "or" | "xor" | "umin" | "umax" | "smin" | "smax" | "fadd" | "fmul")
    }
}

macro_rules! operators {
    ($($name:literal / $arity:literal: $typing:ident, $role:ident $(($head:literal))?;)*) => {
        pub static OPERATORS: &[Operator] =
            &[$(Operator { name: $name, arity: $arity, typing: Typing::$typing, role: Role::$role $(($head))? }),*];
    };
}

operators! {
    "add"/2: Integer, Instruction("Binary(BinaryOp::Add)");
    "sub"/2: Integer, Instruction("Binary(BinaryOp::Sub)");
    "mul"/2: Integer, Instruction("Binary(BinaryOp::Mul)");
    "udiv"/2: Integer, Instruction("Binary(BinaryOp::UDiv)");
    "sdiv"/2: Integer, Instruction("Binary(BinaryOp::SDiv)");
    "urem"/2: Integer, Instruction("Binary(BinaryOp::URem)");
    "srem"/2: Integer, Instruction("Binary(BinaryOp::SRem)");
    "shl"/2: Integer, Instruction("Binary(BinaryOp::Shl)");
    "lshr"/2: Integer, Instruction("Binary(BinaryOp::LShr)");
    "ashr"/2: Integer, Instruction("Binary(BinaryOp::AShr)");
    "and"/2: Integer, Instruction("Binary(BinaryOp::And)");
    "or"/2: Integer, Instruction("Binary(BinaryOp::Or)");
    "xor"/2: Integer, Instruction("Binary(BinaryOp::Xor)");
    "fadd"/2: Float, Instruction("Binary(BinaryOp::FAdd)");
    "fsub"/2: Float, Instruction("Binary(BinaryOp::FSub)");
    "fmul"/2: Float, Instruction("Binary(BinaryOp::FMul)");
    "fdiv"/2: Float, Instruction("Binary(BinaryOp::FDiv)");
    "fneg"/1: Float, Instruction("FNeg");
    "icmp"/2: Compare, Instruction("Compare");
    "select"/3: Select, Instruction("Select");
    "zext"/1: Widen, Instruction("Cast(CastOp::ZExt)");
    "sext"/1: Widen, Instruction("Cast(CastOp::SExt)");
    "trunc"/1: Narrow, Instruction("Cast(CastOp::Trunc)");

    "umin"/2: Integer, Intrinsic("Intrinsic(Intrinsic::Umin)");
    "umax"/2: Integer, Intrinsic("Intrinsic(Intrinsic::Umax)");
    "smin"/2: Integer, Intrinsic("Intrinsic(Intrinsic::Smin)");
    "smax"/2: Integer, Intrinsic("Intrinsic(Intrinsic::Smax)");
    "usub.sat"/2: Integer, Intrinsic("Intrinsic(Intrinsic::UsubSat)");
    "uadd.sat"/2: Integer, Intrinsic("Intrinsic(Intrinsic::UaddSat)");
    "ssub.sat"/2: Integer, Intrinsic("Intrinsic(Intrinsic::SsubSat)");
    "sadd.sat"/2: Integer, Intrinsic("Intrinsic(Intrinsic::SaddSat)");
    "fshl"/3: Integer, Intrinsic("Intrinsic(Intrinsic::Fshl)");
    "fshr"/3: Integer, Intrinsic("Intrinsic(Intrinsic::Fshr)");
    "ucmp"/2: Order, Intrinsic("Intrinsic(Intrinsic::Ucmp)");
    "scmp"/2: Order, Intrinsic("Intrinsic(Intrinsic::Scmp)");
    // Never poison for the least number.
    "abs"/1: Integer, Intrinsic("Intrinsic(Intrinsic::Abs)");
    "bswap"/1: Integer, Intrinsic("Intrinsic(Intrinsic::Bswap)");
    "ctpop"/1: Integer, Intrinsic("Intrinsic(Intrinsic::Ctpop)");

    // The number of trailing zeros.
    "log2"/1: Integer, Function;
    "is_power_of_two"/1: Test, Function;
    "signed_sum_fits"/2: Test, Function;
    "signed_difference_fits"/2: Test, Function;

    "width"/1: Measure, Query;
    "zeros"/1: Integer, Query;
    "ones"/1: Integer, Query;
    "unsigned_min"/1: Integer, Query;
    "unsigned_max"/1: Integer, Query;
    "signed_min"/1: Integer, Query;
    "signed_max"/1: Integer, Query;
    // Neither undef nor poison.
    "is_defined"/1: Test, Query;
    "is_integer"/1: Test, Query;
    // Of a type that the machine computes in. No proof relies on it.
    "is_native"/1: Test, Query;
    // Nor on this, which tells where a rule pays.
    "is_vector"/1: Test, Query;
}

/// Infix spellings from the loosest binding to the tightest, each with an operator or a predicate.
pub(crate) const INFIX: &[&[(&str, &str)]] = &[
    &[("||", "or")],
    &[("&&", "and")],
    &[
        ("==", "eq"),
        ("!=", "ne"),
        ("<u", "ult"),
        ("<=u", "ule"),
        (">u", "ugt"),
        (">=u", "uge"),
        ("<s", "slt"),
        ("<=s", "sle"),
        (">s", "sgt"),
        (">=s", "sge"),
    ],
    &[("|", "or")],
    &[("^", "xor")],
    &[("&", "and")],
    &[("<<", "shl"), (">>u", "lshr"), (">>s", "ashr")],
    &[("+", "add"), ("-", "sub")],
    &[("*", "mul"), ("/u", "udiv"), ("%u", "urem")],
];

pub(crate) const FLAGS: &[&str] = &["nuw", "nsw", "exact", "disjoint", "nneg", "samesign"];

pub(crate) const PREDICATES: &[&str] = &["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

/// The predicates that a variable, or a predicate itself, stands for.
pub(crate) fn predicates_of(name: &str) -> Vec<&'static str> {
    let includes = |predicate: &&str| match (name, predicate.len() == 2) {
        ("ANY", _) | ("EQUALITY" | "SIGNED" | "UNSIGNED", true) => true,
        ("SIGNED", _) => predicate.starts_with('s'),
        ("UNSIGNED", _) => predicate.starts_with('u'),
        _ => name == *predicate,
    };
    PREDICATES.iter().copied().filter(includes).collect()
}

/// Applies `swapped`, `negated` or `unsigned`.
pub(crate) fn transformed(transform: &str, predicate: &str) -> &'static str {
    let results = match transform {
        "swapped" => ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"],
        "negated" => ["ne", "eq", "ule", "ult", "uge", "ugt", "sle", "slt", "sge", "sgt"],
        _ => ["eq", "ne", "ugt", "uge", "ult", "ule", "ugt", "uge", "ult", "ule"],
    };
    results[PREDICATES.iter().position(|&other| other == predicate).expect("the parser checked the predicate")]
}
