//! Instructions, from the opcode up to any attached metadata. Those on memory and calls have their own modules.
//!
//! Only what decides the type of a result is checked here; the rest is the verifier's.

use bezoar_ir::{BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate, Op, Result, TailKind, Type};

use super::parser::Parser;

/// An instruction without its operands, which are in the parser's state.
#[derive(Clone, Copy)]
pub(super) struct Parsed {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
}

impl Parsed {
    #[inline]
    pub fn new(op: Op, ty: Type) -> Self {
        Self { op, ty, flags: Flags::empty() }
    }

    #[inline]
    pub fn void(op: Op) -> Self {
        Self::new(op, Type::VOID)
    }
}

fn flag(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"nuw" => Flags::NUW,
        b"nsw" => Flags::NSW,
        b"exact" => Flags::EXACT,
        b"disjoint" => Flags::DISJOINT,
        b"nneg" => Flags::NNEG,
        b"samesign" => Flags::SAMESIGN,
        b"inbounds" => Flags::INBOUNDS | Flags::NUSW,
        b"nusw" => Flags::NUSW,
        b"reassoc" => Flags::REASSOC,
        b"nnan" => Flags::NNAN,
        b"ninf" => Flags::NINF,
        b"nsz" => Flags::NSZ,
        b"arcp" => Flags::ARCP,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::AFN,
        b"fast" => Flags::FAST,
        _ => return None,
    })
}

impl Parser<'_> {
    #[inline]
    pub fn instruction(&mut self) -> Result<Parsed> {
        let (start, word) = (self.at, self.peek_word());
        if self.byte_at(start + word.len()) == b':' {
            return Err(self.expected_instruction());
        }
        self.pass(word);
        match word {
            b"load" => self.load(),
            b"store" => self.store(),
            b"getelementptr" => self.element_pointer(),
            b"alloca" => self.alloca(),
            b"fence" => self.fence(),
            b"cmpxchg" => self.compare_exchange(),
            b"atomicrmw" => self.atomic_update(),
            b"call" => self.call(TailKind::None),
            b"tail" => self.expect_word("call").and_then(|()| self.call(TailKind::Tail)),
            b"musttail" => self.expect_word("call").and_then(|()| self.call(TailKind::MustTail)),
            b"notail" => self.expect_word("call").and_then(|()| self.call(TailKind::NoTail)),
            b"invoke" => self.invoke(),
            b"callbr" => self.call_branch(),
            b"br" => self.branch(),
            b"ret" => self.ret(),
            b"switch" => self.switch(),
            b"indirectbr" => self.indirect_branch(),
            b"unreachable" => Ok(Parsed::void(Op::Unreachable)),
            b"resume" => self.operand().map(|_| Parsed::void(Op::Resume)),
            b"landingpad" => self.landing_pad(),
            b"catchswitch" => self.catch_switch(),
            b"catchpad" => self.funclet_pad(Op::CatchPad),
            b"cleanuppad" => self.funclet_pad(Op::CleanupPad),
            b"catchret" => self.catch_return(),
            b"cleanupret" => self.cleanup_return(),
            b"phi" => self.phi(),
            b"icmp" => self.comparison(Op::ICmp(IntPredicate::Eq)),
            b"fcmp" => self.comparison(Op::FCmp(FloatPredicate::False)),
            b"select" => self.regular(Op::Select, 3),
            b"fneg" => self.regular(Op::FNeg, 1),
            b"freeze" => self.regular(Op::Freeze, 1),
            b"extractelement" => self.regular(Op::ExtractElement, 2),
            b"insertelement" => self.regular(Op::InsertElement, 3),
            b"shufflevector" => self.regular(Op::ShuffleVector, 3),
            b"extractvalue" => self.regular(Op::ExtractValue, 1),
            b"insertvalue" => self.regular(Op::InsertValue, 2),
            b"va_arg" => self.variadic_argument(),
            _ if let Some(op) = BinaryOp::from_keyword(word) => self.binary(Op::Binary(op)),
            _ if let Some(op) = CastOp::from_keyword(word) => self.cast(Op::Cast(op)),
            _ => {
                self.at = start;
                Err(self.expected_instruction())
            }
        }
    }

    /// The flags of an operation like `op`.
    #[inline]
    pub fn flags(&mut self, op: Op) -> Result<Flags> {
        // Most often a type follows at once.
        match (self.peek(), self.byte_at(self.at + 1)) {
            (b'n' | b'e' | b'd' | b's' | b'r' | b'a' | b'c' | b'f', _) | (b'i', b'n') => self.stated_flags(op),
            _ => Ok(Flags::empty()),
        }
    }

    fn stated_flags(&mut self, op: Op) -> Result<Flags> {
        let mut flags = Flags::empty();
        loop {
            let word = self.peek_word();
            let Some(more) = flag(word) else { return Ok(flags) };
            if !op.allowed_flags().contains(more) {
                let (op, word) = (op.keyword(), word.escape_ascii());
                return Err(self.error(self.at, format_args!("`{op}` cannot have the flag `{word}`")));
            }
            self.pass(word);
            flags |= more;
        }
    }

    /// The instruction with the operands just read, from `start` on, whose type follows from theirs.
    #[inline]
    pub fn typed_by_operands(&self, op: Op, flags: Flags, start: usize) -> Result<Parsed> {
        let (context, state) = (self.context, &self.function);
        let ty = bezoar_upgrade::result_type(context, op, &state.operands, |value| state.body.type_of(context, value));
        ty.map(|ty| Parsed { op, ty, flags }).ok_or_else(|| match op {
            Op::ExtractValue => self.error(start, "these indices lead to no member of this type"),
            _ => self.error(start, format_args!("`{}` works on vectors", op.keyword())),
        })
    }

    /// An instruction of flags and `count` operands, and for those on aggregates then indices.
    fn regular(&mut self, op: Op, count: usize) -> Result<Parsed> {
        let (flags, start) = (self.flags(op)?, self.at);
        self.operands(count)?;
        if matches!(op, Op::ExtractValue | Op::InsertValue) {
            self.expect(b',')?;
            while self.function.operands.len() == count || self.eat_comma_before_operand() {
                let index = self.context.int(Type::I32, self.unsigned::<u32>()?.into());
                self.function.operands.push(index.into());
            }
        }
        self.typed_by_operands(op, flags, start)
    }

    /// Two operands, of which only the first states their type.
    #[inline]
    fn operand_pair(&mut self) -> Result<Type> {
        let ty = self.operand()?;
        self.expect(b',')?;
        self.operand_of_type(ty)?;
        Ok(ty)
    }

    fn binary(&mut self, op: Op) -> Result<Parsed> {
        let flags = self.flags(op)?;
        Ok(Parsed { op, ty: self.operand_pair()?, flags })
    }

    fn cast(&mut self, op: Op) -> Result<Parsed> {
        let flags = self.flags(op)?;
        self.operand()?;
        self.expect_word("to")?;
        Ok(Parsed { op, ty: self.value_type()?, flags })
    }

    fn comparison(&mut self, like: Op) -> Result<Parsed> {
        let flags = self.flags(like)?;
        let op = match like {
            Op::ICmp(_) => Op::ICmp(self.int_predicate()?),
            _ => Op::FCmp(self.float_predicate()?),
        };
        Ok(Parsed { op, ty: self.context.with_lane_type(self.operand_pair()?, Type::I1), flags })
    }

    pub fn int_predicate(&mut self) -> Result<IntPredicate> {
        self.expect_keyword("an integer comparison, such as `eq`", IntPredicate::from_keyword)
    }

    pub fn float_predicate(&mut self) -> Result<FloatPredicate> {
        self.expect_keyword("a floating-point comparison, such as `oeq`", FloatPredicate::from_keyword)
    }

    fn phi(&mut self) -> Result<Parsed> {
        let (flags, ty) = (self.flags(Op::Phi)?, self.value_type()?);
        let mut more = self.peek() == b'[';
        while more {
            self.expect(b'[')?;
            self.operand_of_type(ty)?;
            self.expect(b',')?;
            self.operand_of_type(Type::LABEL)?;
            self.expect(b']')?;
            more = self.eat_comma_before_operand();
        }
        Ok(Parsed { op: Op::Phi, ty, flags })
    }

    fn variadic_argument(&mut self) -> Result<Parsed> {
        self.operand()?;
        self.expect(b',')?;
        Ok(Parsed::new(Op::VaArg, self.value_type()?))
    }
}

/// Terminators.
impl Parser<'_> {
    fn ret(&mut self) -> Result<Parsed> {
        let ty = self.result_type()?;
        if ty != Type::VOID {
            self.operand_of_type(ty)?;
        }
        Ok(Parsed::void(Op::Ret))
    }

    fn branch(&mut self) -> Result<Parsed> {
        if self.is_at_word("label") {
            return self.target().map(|()| Parsed::void(Op::Br));
        }
        self.operand()?;
        for _ in 0..2 {
            self.expect(b',')?;
            self.target()?;
        }
        Ok(Parsed::void(Op::CondBr))
    }

    fn switch(&mut self) -> Result<Parsed> {
        self.operand_and_target()?;
        self.expect(b'[')?;
        while !self.eat(b']') {
            self.operand_and_target()?;
        }
        Ok(Parsed::void(Op::Switch))
    }

    fn operand_and_target(&mut self) -> Result<()> {
        self.operand()?;
        self.expect(b',')?;
        self.target()
    }

    fn indirect_branch(&mut self) -> Result<Parsed> {
        self.operand()?;
        self.expect(b',')?;
        self.targets().map(|()| Parsed::void(Op::IndirectBr))
    }

    /// `[label %a, ...]`
    pub fn targets(&mut self) -> Result<()> {
        self.expect(b'[')?;
        self.list(b']', Self::target)
    }
}

/// Exception handling.
impl Parser<'_> {
    fn landing_pad(&mut self) -> Result<Parsed> {
        let ty = self.value_type()?;
        if self.eat_word("personality") {
            self.function.personality = Some(self.typed_constant()?);
        }
        let cleanup = self.eat_word("cleanup");
        loop {
            let (start, is_filter) = (self.at, self.eat_word("filter"));
            if !is_filter && !self.eat_word("catch") {
                return Ok(Parsed::new(Op::LandingPad { cleanup }, ty));
            }
            if is_filter != matches!(self.context.type_kind(self.operand()?), bezoar_ir::TypeKind::Array { .. }) {
                return Err(self.error(start, "a `filter` takes an array, and a `catch` does not"));
            }
        }
    }

    /// A word such as `within`, and the pad that follows it.
    fn pad_after(&mut self, word: &str) -> Result<()> {
        self.expect_word(word)?;
        self.operand_of_type(Type::TOKEN)
    }

    /// `unwind to caller` or `unwind label %name`; returns whether it is the former.
    fn unwind_target(&mut self) -> Result<bool> {
        self.expect_word("unwind")?;
        let to_caller = self.eat_word("to");
        if to_caller {
            self.expect_word("caller")?
        } else {
            self.target()?
        }
        Ok(to_caller)
    }

    fn catch_switch(&mut self) -> Result<Parsed> {
        self.pad_after("within")?;
        self.targets()?;
        Ok(Parsed::new(Op::CatchSwitch { unwinds_to_caller: self.unwind_target()? }, Type::TOKEN))
    }

    fn funclet_pad(&mut self, op: Op) -> Result<Parsed> {
        self.pad_after("within")?;
        self.expect(b'[')?;
        self.list(b']', Self::free_argument)?;
        Ok(Parsed::new(op, Type::TOKEN))
    }

    fn catch_return(&mut self) -> Result<Parsed> {
        self.pad_after("from")?;
        self.expect_word("to")?;
        self.target().map(|()| Parsed::void(Op::CatchRet))
    }

    fn cleanup_return(&mut self) -> Result<Parsed> {
        self.pad_after("from")?;
        self.unwind_target().map(|_| Parsed::void(Op::CleanupRet))
    }
}
