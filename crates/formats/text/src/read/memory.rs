//! The instructions that allocate, address and access memory.

use bezoar_ir::{Access, Align, AtomicOp, Error, Op, Ordering, Result, SyncScope, Type};

use super::instructions::Parsed;
use super::parser::Parser;

impl Parser<'_> {
    pub fn alloca(&mut self) -> Result<Parsed> {
        let (inalloca, swifterror) = (self.eat_word("inalloca"), self.eat_word("swifterror"));
        let allocated = self.value_type()?;
        let (mut align, mut space) = (None, None);
        while self.eat_comma_before_operand() {
            if self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if let Some(stated) = self.address_space()? {
                space = Some(stated);
            } else if self.function.operands.is_empty() {
                self.operand()?;
            } else {
                return Err(self.expected("`align` or `addrspace`"));
            }
        }
        if self.function.operands.is_empty() {
            self.function.operands.push(self.context.int(Type::I32, 1).into());
        }
        let align = align.unwrap_or_else(|| self.context.preferred_align(allocated));
        Ok(Parsed::new(Op::Alloca { allocated, align, inalloca, swifterror }, Type::pointer(space.unwrap_or(0))))
    }

    /// The type that a `load` or `getelementptr` works on, and that of its pointer. Before LLVM 3.7 the former was
    /// left to the latter.
    #[inline]
    pub fn accessed_type(&mut self) -> Result<(Type, Type)> {
        let first = self.ty()?;
        if let Some(pointee) = self.pointee
            && self.peek() != b','
        {
            self.function.leaves_types_implicit = true;
            return Ok((pointee, first));
        }
        self.expect(b',')?;
        Ok((first, self.value_type()?))
    }

    pub fn element_pointer(&mut self) -> Result<Parsed> {
        let (flags, start) = (self.flags(Op::GetElementPtr { source: Type::VOID })?, self.at);
        let (source, pointer) = self.accessed_type()?;
        self.operand_of_type(pointer)?;
        let mut is_scalar = true;
        while self.eat_comma_before_operand() {
            is_scalar &= !self.operand()?.is_composite();
        }
        let op = Op::GetElementPtr { source };
        if is_scalar { Ok(Parsed { op, ty: pointer, flags }) } else { self.typed_by_operands(op, flags, start) }
    }

    pub fn load(&mut self) -> Result<Parsed> {
        let (atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let (start, (ty, pointer)) = (self.at, self.accessed_type()?);
        if ty == Type::VOID || self.context.is_function_type(ty) {
            return Err(self.error(start, format_args!("{} cannot be loaded", self.show(ty))));
        }
        self.operand_of_type(pointer)?;
        Ok(Parsed::new(Op::Load(self.access(ty, atomic, volatile)?), ty))
    }

    pub fn store(&mut self) -> Result<Parsed> {
        let (atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let ty = self.operand()?;
        self.expect(b',')?;
        self.operand()?;
        Ok(Parsed::void(Op::Store(self.access(ty, atomic, volatile)?)))
    }

    /// What follows the operands of a `load` or `store` of type `ty`.
    #[inline(always)]
    fn access(&mut self, ty: Type, atomic: bool, volatile: bool) -> Result<Access> {
        let (scope, ordering) =
            if atomic { (self.sync_scope()?, Some(self.ordering()?)) } else { (SyncScope::SYSTEM, None) };
        let align = match self.trailing_alignment()? {
            Some(align) => align,
            None if atomic => return Err(self.expected("`, align`, which an atomic access must state")),
            None => self.context.abi_align(ty),
        };
        Ok(Access { align, volatile, ordering, scope })
    }

    #[inline(always)]
    fn trailing_alignment(&mut self) -> Result<Option<Align>> {
        if !self.eat_text(", align ") {
            if !self.eat_comma_before_operand() {
                return Ok(None);
            }
            self.expect_word("align")?;
        }
        self.alignment().map(Some)
    }

    fn sync_scope(&mut self) -> Result<SyncScope> {
        if self.eat_word("singlethread") {
            return Ok(SyncScope::SINGLE_THREAD);
        }
        if !self.eat_word("syncscope") {
            return Ok(SyncScope::SYSTEM);
        }
        let (start, name) = (self.at, self.parenthesised(Self::string)?);
        self.context
            .sync_scope(&name)
            .ok_or_else(|| Error::unsupported("a module can have at most 256 scopes").or_at(self.position(start)))
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.expect_keyword("an ordering, such as `seq_cst`", Ordering::from_keyword)
    }

    pub fn fence(&mut self) -> Result<Parsed> {
        Ok(Parsed::void(Op::Fence { scope: self.sync_scope()?, ordering: self.ordering()? }))
    }

    /// The type of the last operand, and the alignment that follows or else its size.
    fn atomic_type_and_alignment(&mut self) -> Result<(Type, Align)> {
        let last = self.function.operands.last();
        let ty = last.map_or(Type::VOID, |&value| self.function.body.type_of(self.context, value));
        Ok((ty, self.trailing_alignment()?.unwrap_or_else(|| Align::at_least(self.context.store_size(ty)))))
    }

    pub fn compare_exchange(&mut self) -> Result<Parsed> {
        let (weak, volatile) = (self.eat_word("weak"), self.eat_word("volatile"));
        self.operands(3)?;
        let (scope, ordering, failure) = (self.sync_scope()?, Some(self.ordering()?), self.ordering()?);
        let (ty, align) = self.atomic_type_and_alignment()?;
        let op = Op::CmpXchg { access: Access { align, volatile, ordering, scope }, failure, weak };
        Ok(Parsed::new(op, self.context.struct_type(&[ty, Type::I1], false)))
    }

    pub fn atomic_update(&mut self) -> Result<Parsed> {
        let volatile = self.eat_word("volatile");
        let op = self.expect_keyword("an atomic operation, such as `add`", AtomicOp::from_keyword)?;
        self.operands(2)?;
        let (scope, ordering) = (self.sync_scope()?, Some(self.ordering()?));
        let (ty, align) = self.atomic_type_and_alignment()?;
        Ok(Parsed::new(Op::AtomicRmw { op, access: Access { align, volatile, ordering, scope } }, ty))
    }
}
