//! Constants. Each is read knowing the type that it must have.

use bezoar_ir::{
    BinaryOp, CastOp, Constant, ConstantKind, Error, Expression, Flags, FloatPredicate, Global, GlobalData, GlobalKind,
    InlineAssembly, IntPredicate, Op, Result, Type, TypeKind, Variable,
};
use bezoar_semantics::fold;

use super::parser::Parser;
use super::symbols::{Name, label_key, undefined_global};

impl Parser<'_> {
    pub fn typed_constant(&mut self) -> Result<Constant> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    #[inline]
    pub fn constant(&mut self, ty: Type) -> Result<Constant> {
        match (self.peek(), ty.int_width()) {
            (b'0'..=b'9' | b'-', Some(width)) => self.integer(ty, width),
            _ => self.rarer_constant(ty),
        }
    }

    fn rarer_constant(&mut self, ty: Type) -> Result<Constant> {
        let start = self.at;
        let constant = match self.peek() {
            b'@' => self.global_reference(ty)?.into(),
            b'[' | b'<' | b'{' => return self.nested(|parser| parser.aggregate(ty)),
            b'c' if self.byte_at(start + 1) == b'"' => {
                self.at += 1;
                self.context.bytes(&self.string()?)
            }
            byte if self.is_at_number() || byte == b'+' => match (ty.int_width(), ty.float_kind()) {
                (Some(width), _) => return self.integer(ty, width),
                (_, Some(kind)) => return self.float(ty, kind),
                _ => return Err(self.expected_constant(ty)),
            },
            _ => self.keyword_constant(ty)?,
        };
        match self.context.constant_type(constant) {
            found if found == ty => Ok(constant),
            found => Err(self.wrong_type(start, "this constant", found, ty)),
        }
    }

    #[cold]
    fn expected_constant(&self, ty: Type) -> Error {
        self.expected(&format!("a value of type {}", self.show(ty)))
    }

    #[cold]
    pub fn wrong_type(&self, at: usize, what: &str, found: Type, wanted: Type) -> Error {
        self.error(at, format_args!("{what} has type {}, but {} is needed here", self.show(found), self.show(wanted)))
    }

    fn keyword_constant(&mut self, ty: Type) -> Result<Constant> {
        let (context, word) = (self.context, self.peek_word());
        let has_blanks = ty != Type::LABEL && ty != Type::METADATA;
        let constant = match word {
            b"true" => Constant::TRUE,
            b"false" => Constant::FALSE,
            b"null" if ty.is_pointer() => context.zero(ty),
            b"none" if ty == Type::TOKEN => context.zero(ty),
            b"zeroinitializer" if has_blanks => context.zero(ty),
            b"undef" if has_blanks => context.undef(ty),
            b"poison" if has_blanks => context.poison(ty),
            _ => return self.nested(|parser| parser.compound_constant(word, ty)),
        };
        self.pass(word);
        Ok(constant)
    }

    fn compound_constant(&mut self, word: &[u8], ty: Type) -> Result<Constant> {
        let read: fn(&mut Self, Type) -> Result<Constant> = match word {
            b"splat" => Self::splat,
            b"blockaddress" => Self::block_address,
            b"ptrauth" => Self::signed_pointer,
            b"dso_local_equivalent" => |parser, ty| parser.wrapped_global(ty, ConstantKind::DsoLocalEquivalent),
            b"no_cfi" => |parser, ty| parser.wrapped_global(ty, ConstantKind::NoCfi),
            _ => return self.expression(ty),
        };
        self.pass(word);
        read(self, ty)
    }

    /// `@name`. A global that is not defined yet is taken to be in the address space of `ty`.
    pub fn global_reference(&mut self, ty: Type) -> Result<Global> {
        if self.peek() != b'@' {
            return Err(self.expected("the name of a global"));
        }
        let (position, name) = (self.position(self.at), self.name()?);
        if let Some(symbol) = self.symbols.globals.get(&name) {
            return Ok(symbol.meaning);
        }
        let symbols = self.symbols.open().ok_or_else(|| undefined_global(&name, position))?;
        let global = self.context.globals.request(name.text(), || {
            let mut placeholder = GlobalData::new(name.text(), Type::I8, GlobalKind::Variable(Variable::default()));
            placeholder.address_space = ty.address_space().unwrap_or(0);
            placeholder
        });
        symbols.globals.set(&name, global, position, false);
        Ok(global)
    }

    fn wrapped_global(&mut self, ty: Type, wrap: fn(Global) -> ConstantKind<'static>) -> Result<Constant> {
        let global = self.global_reference(ty)?;
        Ok(self.context.constant(self.context.constant_type(global.into()), wrap(global)))
    }

    fn block_address(&mut self, ty: Type) -> Result<Constant> {
        self.expect(b'(')?;
        let function = self.global_reference(ty)?;
        self.expect(b',')?;
        let position = self.position(self.at);
        let name = self.defined_name(b'%', "the name of a block")?.unwrap_or(Name::Text(Default::default()));
        self.expect(b')')?;
        let label = label_key(self.context, &name);
        self.findings.block_addresses.push((function, name.into_owned(), position));
        let ty = self.context.constant_type(function.into());
        Ok(self.context.constant(ty, ConstantKind::BlockAddress { function, label }))
    }

    fn splat(&mut self, ty: Type) -> Result<Constant> {
        let start = self.at;
        let lane = self.parenthesised(Self::typed_constant)?;
        let found = self.context.constant_type(lane);
        match self.context.as_vector(ty) {
            Some(vector) if vector.element == found => Ok(self.context.splat(ty, lane)),
            _ => Err(self.error(start, format_args!("{} is no vector of {}", self.show(ty), self.show(found)))),
        }
    }

    fn signed_pointer(&mut self, _: Type) -> Result<Constant> {
        let (start, mut parts) = (self.at, Vec::new());
        self.expect(b'(')?;
        self.list(b')', |parser| parser.typed_constant().map(|part| parts.push(part)))?;
        bezoar_upgrade::checked_signed_pointer(self.context, &parts).map_err(|cause| self.error(start, cause))
    }

    fn aggregate(&mut self, ty: Type) -> Result<Constant> {
        let (start, context) = (self.at, self.context);
        let packed = self.open_struct();
        let close = match (packed, context.type_kind(ty)) {
            (Some(packed), TypeKind::Struct(structure)) if packed == structure.is_packed() => b'}',
            (None, TypeKind::Array { .. }) if self.eat(b'[') => b']',
            (None, TypeKind::Vector(vector)) if !vector.scalable && self.eat(b'<') => b'>',
            _ => {
                self.at = start;
                return Err(self.expected_constant(ty));
            }
        };
        let mut elements = Vec::new();
        self.list(close, |parser| {
            let (at, found) = (parser.at, parser.value_type()?);
            match context.element_type(ty, elements.len() as u64) {
                Some(wanted) if wanted != found => Err(parser.wrong_type(at, "this element", found, wanted)),
                _ => parser.constant(found).map(|element| elements.push(element)),
            }
        })?;
        if packed == Some(true) {
            self.expect(b'>')?;
        }
        if elements.len() as u64 != context.element_count(ty) {
            return Err(self.wrong_count(start, ty, elements.len()));
        }
        Ok(if close == b']' && elements.is_empty() { context.poison(ty) } else { context.aggregate(ty, &elements) })
    }

    #[cold]
    fn wrong_count(&self, at: usize, ty: Type, found: usize) -> Error {
        let wanted = self.context.element_count(ty);
        self.error(at, format_args!("{} has {wanted} elements, but this constant has {found}", self.show(ty)))
    }

    /// The operation of a constant expression and its flags, up to its operands.
    fn expression_head(&mut self, ty: Type) -> Result<Expression> {
        let operation = |word: &[u8]| match word {
            b"getelementptr" => Some(Op::GetElementPtr { source: Type::VOID }),
            b"icmp" => Some(Op::ICmp(IntPredicate::Eq)),
            b"fcmp" => Some(Op::FCmp(FloatPredicate::False)),
            b"fneg" => Some(Op::FNeg),
            b"select" => Some(Op::Select),
            b"extractelement" => Some(Op::ExtractElement),
            b"insertelement" => Some(Op::InsertElement),
            b"shufflevector" => Some(Op::ShuffleVector),
            b"extractvalue" => Some(Op::ExtractValue),
            b"insertvalue" => Some(Op::InsertValue),
            _ => CastOp::from_keyword(word).map(Op::Cast).or_else(|| BinaryOp::from_keyword(word).map(Op::Binary)),
        };
        let op = self.keyword(operation).ok_or_else(|| self.expected_constant(ty))?;
        let flags = self.flags(op)?;
        let mut expression = Expression { op, flags, operands: Box::default(), in_range: None };
        match op {
            Op::ICmp(_) => expression.op = Op::ICmp(self.int_predicate()?),
            Op::FCmp(_) => expression.op = Op::FCmp(self.float_predicate()?),
            Op::GetElementPtr { .. } if self.eat_word("inrange") => expression.in_range = Some(self.signed_pair()?),
            Op::Cast(_) => expression.flags = Flags::empty(),
            _ => {}
        }
        self.expect(b'(')?;
        Ok(expression)
    }

    /// `(low, high)`
    pub fn signed_pair(&mut self) -> Result<(i64, i64)> {
        self.parenthesised(|parser| {
            let low = parser.signed()?;
            parser.expect(b',')?;
            Ok((low, parser.signed()?))
        })
    }

    pub fn expression(&mut self, ty: Type) -> Result<Constant> {
        let start = self.at;
        let mut expression = self.expression_head(ty)?;
        let first_type = match &mut expression.op {
            Op::GetElementPtr { source } => {
                self.accessed_type().map(|(accessed, pointer)| (*source = accessed, pointer).1)?
            }
            _ => self.value_type()?,
        };
        let mut operands = vec![self.constant(first_type)?];
        while self.eat(b',') {
            // Older text marks an index with `inrange`, which allowed more than leaving it out does.
            self.eat_word("inrange");
            let is_bare_index = matches!(expression.op, Op::ExtractValue | Op::InsertValue) && self.is_at_number();
            operands.push(if is_bare_index { self.constant(Type::I32)? } else { self.typed_constant()? });
        }
        let is_cast = matches!(expression.op, Op::Cast(_));
        let cast_type = is_cast.then(|| self.expect_word("to").and_then(|()| self.value_type())).transpose()?;
        self.expect(b')')?;
        expression.operands = operands.into();
        self.findings.has_removed_expressions |= !fold::is_expression(expression.op);
        bezoar_upgrade::checked_expression(self.context, expression, cast_type)
            .map_err(|cause| self.error(start, cause))
    }

    /// What follows `asm`.
    pub fn inline_assembly(&mut self) -> Result<Constant> {
        let [side_effects, align_stack, intel_dialect, may_unwind] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let template = self.string()?.into();
        self.expect(b',')?;
        let constraints = self.string()?.into();
        let assembly = InlineAssembly { template, constraints, side_effects, align_stack, intel_dialect, may_unwind };
        Ok(self.context.constant(Type::PTR, ConstantKind::InlineAssembly(&assembly)))
    }
}
