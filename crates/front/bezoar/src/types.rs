//! The types and operations that a [`Builder`](crate::Builder) offers. The rest of the language is had by parsing.

use bezoar_ir::{self as ir, BinaryOp, CastOp, FloatPredicate, IntPredicate, Op};

/// Declares an enum whose variants stand for values of an internal type.
macro_rules! mirror {
    ($(#[$about:meta])* $name:ident => $internal:ty { $($variant:ident = $word:literal => $value:expr,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name { $(#[doc = concat!("`", $word, "`")] $variant,)* }

        impl $name {
            pub(crate) fn internal(self) -> $internal {
                match self { $(Self::$variant => $value,)* }
            }
        }
    };
}

mirror! {
    /// The type of a value.
    ///
    /// ```
    /// # use bezoar::{Module, Type};
    /// let mut module = Module::new("example")?;
    /// module.declare("ldexp", Some(Type::Double), &[Type::Double, Type::I32])?;
    /// assert!(module.to_string().contains("declare double @ldexp(double, i32)"));
    /// # Ok::<(), bezoar::Error>(())
    /// ```
    Type => ir::Type {
        I1 = "i1" => ir::Type::I1,
        I8 = "i8" => ir::Type::I8,
        I16 = "i16" => ir::Type::I16,
        I32 = "i32" => ir::Type::I32,
        I64 = "i64" => ir::Type::I64,
        I128 = "i128" => ir::Type::I128,
        Float = "float" => ir::Type::FLOAT,
        Double = "double" => ir::Type::DOUBLE,
        Pointer = "ptr" => ir::Type::PTR,
    }
}

mirror! {
    /// An operation on two values of one type. Integers wrap. [`Builder::binary`](crate::Builder::binary) has an example.
    Operator => BinaryOp {
        Add = "add" => BinaryOp::Add,
        Sub = "sub" => BinaryOp::Sub,
        Mul = "mul" => BinaryOp::Mul,
        UDiv = "udiv" => BinaryOp::UDiv,
        SDiv = "sdiv" => BinaryOp::SDiv,
        URem = "urem" => BinaryOp::URem,
        SRem = "srem" => BinaryOp::SRem,
        Shl = "shl" => BinaryOp::Shl,
        LShr = "lshr" => BinaryOp::LShr,
        AShr = "ashr" => BinaryOp::AShr,
        And = "and" => BinaryOp::And,
        Or = "or" => BinaryOp::Or,
        Xor = "xor" => BinaryOp::Xor,
        FAdd = "fadd" => BinaryOp::FAdd,
        FSub = "fsub" => BinaryOp::FSub,
        FMul = "fmul" => BinaryOp::FMul,
        FDiv = "fdiv" => BinaryOp::FDiv,
        FRem = "frem" => BinaryOp::FRem,
    }
}

mirror! {
    /// A question about two values of one type. [`Builder::compare`](crate::Builder::compare) has an example.
    Comparison => Op {
        Eq = "icmp eq" => Op::ICmp(IntPredicate::Eq),
        Ne = "icmp ne" => Op::ICmp(IntPredicate::Ne),
        ULt = "icmp ult" => Op::ICmp(IntPredicate::Ult),
        ULe = "icmp ule" => Op::ICmp(IntPredicate::Ule),
        UGt = "icmp ugt" => Op::ICmp(IntPredicate::Ugt),
        UGe = "icmp uge" => Op::ICmp(IntPredicate::Uge),
        SLt = "icmp slt" => Op::ICmp(IntPredicate::Slt),
        SLe = "icmp sle" => Op::ICmp(IntPredicate::Sle),
        SGt = "icmp sgt" => Op::ICmp(IntPredicate::Sgt),
        SGe = "icmp sge" => Op::ICmp(IntPredicate::Sge),
        FEq = "fcmp oeq" => Op::FCmp(FloatPredicate::Oeq),
        FNe = "fcmp une" => Op::FCmp(FloatPredicate::Une),
        FLt = "fcmp olt" => Op::FCmp(FloatPredicate::Olt),
        FLe = "fcmp ole" => Op::FCmp(FloatPredicate::Ole),
        FGt = "fcmp ogt" => Op::FCmp(FloatPredicate::Ogt),
        FGe = "fcmp oge" => Op::FCmp(FloatPredicate::Oge),
    }
}

mirror! {
    /// A conversion to another type. [`Builder::cast`](crate::Builder::cast) has an example.
    Cast => CastOp {
        Trunc = "trunc" => CastOp::Trunc,
        ZExt = "zext" => CastOp::ZExt,
        SExt = "sext" => CastOp::SExt,
        FpTrunc = "fptrunc" => CastOp::FpTrunc,
        FpExt = "fpext" => CastOp::FpExt,
        FpToUi = "fptoui" => CastOp::FpToUi,
        FpToSi = "fptosi" => CastOp::FpToSi,
        UiToFp = "uitofp" => CastOp::UiToFp,
        SiToFp = "sitofp" => CastOp::SiToFp,
        PtrToInt = "ptrtoint" => CastOp::PtrToInt,
        IntToPtr = "inttoptr" => CastOp::IntToPtr,
        BitCast = "bitcast" => CastOp::BitCast,
    }
}
