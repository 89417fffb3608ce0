//! `float` and `double`, in SSE registers.

use bezoar_ir::FloatPredicate;

use super::prelude::*;

fn by_size(size: Size, single: Mnemonic, double: Mnemonic) -> Mnemonic {
    if size == Dword { single } else { double }
}

/// It keeps the upper lanes of its first operand.
pub fn instruction(op: BinaryOp, size: Size) -> Mnemonic {
    match op {
        BinaryOp::FAdd => by_size(size, Mnemonic::Addss, Mnemonic::Addsd),
        BinaryOp::FSub => by_size(size, Mnemonic::Subss, Mnemonic::Subsd),
        BinaryOp::FMul => by_size(size, Mnemonic::Mulss, Mnemonic::Mulsd),
        BinaryOp::FDiv => by_size(size, Mnemonic::Divss, Mnemonic::Divsd),
        _ => unreachable!("`frem` is legalised into a call"),
    }
}

impl Selector<'_> {
    pub(super) fn float_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Virtual {
        let (left, right) = if op.is_commutative() { self.commuted(left, right) } else { (left, right) };
        let size = self.size(left);
        let (left, right) = (self.register(left), self.register_or_memory(right, size));
        self.combine(instruction(op, size), size, left, right)
    }

    pub(super) fn negate_float(&mut self, value: Value) -> Virtual {
        self.with_sign_mask(Mnemonic::Xorps, value, |sign| sign)
    }

    pub(super) fn float_magnitude(&mut self, value: Value) -> Virtual {
        self.with_sign_mask(Mnemonic::Andps, value, |sign| sign - 1)
    }

    fn with_sign_mask(&mut self, mnemonic: Mnemonic, value: Value, mask: fn(u128) -> u128) -> Virtual {
        let mask = self.vector_operand(mask(1 << (8 * self.size(value).bytes() - 1)), Xmmword);
        let value = self.register(value);
        self.combine(mnemonic, Xmmword, value, mask)
    }

    pub(super) fn square_root(&mut self, value: Value) -> Virtual {
        match self.size(value) {
            Tbyte => self.x87_square_root(value),
            size => self.in_place(by_size(size, Mnemonic::Sqrtss, Mnemonic::Sqrtsd), value),
        }
    }

    /// Rounds a scalar or a vector to a whole number, in place so as to depend on no other register.
    pub(super) fn round_float(&mut self, value: Value, control: i64) -> Virtual {
        use Mnemonic::*;
        let mnemonic = self.by_type(value, [Roundss, Roundsd], [Roundps, Roundpd]);
        let (size, value, result) = (self.size(value), self.register(value), self.temporary(Class::Float));
        self.emit(mnemonic, [Modify(result, value, size), Again(size), Immediate(control)]);
        result
    }

    /// Each pair has the instruction for `float` and then the one for `double`.
    fn by_type(&self, value: Value, scalar: [Mnemonic; 2], packed: [Mnemonic; 2]) -> Mnemonic {
        let ty = self.type_of(value);
        (if ty.is_float() { scalar } else { packed })[usize::from(self.context.lane_type(ty) == Type::DOUBLE)]
    }

    /// Converts to an integer in the current rounding mode.
    pub(super) fn round_to_integer(&mut self, value: Value, ty: Type) -> Virtual {
        match self.size(value) {
            Tbyte => self.x87_round_to_integer(value, ty),
            size => {
                let source = self.register_or_memory(value, size);
                self.produce(by_size(size, Mnemonic::Cvtss2si, Mnemonic::Cvtsd2si), Class::Integer, size_of(ty), source)
            }
        }
    }

    /// An instruction that keeps the upper lanes of its destination, and so had better depend on no other register.
    fn in_place(&mut self, mnemonic: Mnemonic, value: Value) -> Virtual {
        let value = self.register(value);
        self.combine(mnemonic, Xmmword, value, Again(Xmmword))
    }

    pub(super) fn float_cast(&mut self, op: CastOp, value: Value, ty: Type) -> Virtual {
        let (from, to) = (self.size(value), size_of(ty));
        match op {
            _ if from == Tbyte || to == Tbyte => self.x87_cast(value, ty),
            _ if ty == Type::HALF || self.type_of(value) == Type::HALF => self.convert_lanes(op, value, ty),
            CastOp::FpExt => self.in_place(Mnemonic::Cvtss2sd, value),
            CastOp::FpTrunc => self.in_place(Mnemonic::Cvtsd2ss, value),
            CastOp::FpToSi => {
                let source = self.register_or_memory(value, from);
                self.produce(by_size(from, Mnemonic::Cvttss2si, Mnemonic::Cvttsd2si), Class::Integer, to, source)
            }
            CastOp::SiToFp => {
                let (source, zero) = (self.register_or_memory(value, from), self.vector_number(0, Xmmword));
                self.combine(by_size(to, Mnemonic::Cvtsi2ss, Mnemonic::Cvtsi2sd), to, zero, source)
            }
            _ => unreachable!("unsigned conversions are legalised into signed ones"),
        }
    }

    /// An unordered comparison sets the zero, parity and carry flags, so it looks both equal and below.
    pub(super) fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        left: Value,
        right: Value,
        may_fold: bool,
    ) -> Test {
        use FloatPredicate::*;
        let test = match predicate {
            Olt | Ole | Ugt | Uge => return self.compare_floats(predicate.swapped(), right, left, may_fold),
            True | False => {
                let truth = self.number((predicate == True).into());
                self.emit(Mnemonic::Test, [Read(truth, Dword), Again(Dword)]);
                return Test::One(Condition::NotEqual);
            }
            Oeq => Test::Both(Condition::Equal, Condition::NotParity),
            Une => Test::Either(Condition::NotEqual, Condition::Parity),
            Ogt => Test::One(Condition::Above),
            Oge => Test::One(Condition::AboveOrEqual),
            Ult => Test::One(Condition::Below),
            Ule => Test::One(Condition::BelowOrEqual),
            One => Test::One(Condition::NotEqual),
            Ueq => Test::One(Condition::Equal),
            Ord => Test::One(Condition::NotParity),
            Uno => Test::One(Condition::Parity),
        };
        match self.size(left) {
            Tbyte => self.x87_compare(left, right),
            size => {
                let arguments = [Read(self.register(left), size), self.register_or_memory_if(right, size, may_fold)];
                self.emit(by_size(size, Mnemonic::Ucomiss, Mnemonic::Ucomisd), arguments);
            }
        }
        test
    }

    /// A `select` of the smaller or the larger of two floats, in just the sense of `minsd` and `maxsd`.
    pub(super) fn float_min_max(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Virtual> {
        let (compare, Op::FCmp(predicate)) = self.definition(condition)? else { return None };
        let predicate = match self.body.first_operands(compare) {
            compared if compared == [if_true, if_false] => predicate,
            compared if compared == [if_false, if_true] => predicate.swapped(),
            _ => return None,
        };
        let size = Some(self.size(if_true)).filter(|size| matches!(size, Dword | Qword))?;
        let mnemonic = match predicate {
            FloatPredicate::Olt => by_size(size, Mnemonic::Minss, Mnemonic::Minsd),
            FloatPredicate::Ogt => by_size(size, Mnemonic::Maxss, Mnemonic::Maxsd),
            _ => return None,
        };
        let (left, right) = (self.register(if_true), self.register_or_memory(if_false, size));
        Some(self.combine(mnemonic, size, left, right))
    }
}
