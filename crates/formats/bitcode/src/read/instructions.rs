//! The records of instructions other than calls.
//!
//! Only what decides the type of a value is checked here; the rest is the verifier's.

use bezoar_ir::{Access, Align, Error, Flags, Op, Result, SyncScope, Type};

use super::reader::Reader;
use super::record::{self, Record, look_up, unknown};
use crate::codes::{self, alloca, function};

/// An instruction without its operands, which are in the reader's state.
#[derive(Clone, Copy)]
pub(super) struct Decoded {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
}

impl Decoded {
    #[inline]
    pub fn new(op: Op, ty: Type) -> Self {
        Self { op, ty, flags: Flags::empty() }
    }

    #[inline]
    fn void(op: Op) -> Self {
        Self::new(op, Type::VOID)
    }

    /// With the flags that may end its record.
    #[inline]
    fn flagged(op: Op, ty: Type, record: &mut Record<'_>) -> Self {
        Self { op, ty, flags: record::flags(op, record.or_zero()) }
    }
}

impl Reader<'_> {
    #[inline(always)]
    pub fn instruction(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        Ok(match record.code {
            function::LOAD | function::ATOMIC_LOAD => {
                self.operand(record)?;
                let ty = self.value_type(record)?;
                Decoded::new(Op::Load(self.access(record, ty, record.code == function::ATOMIC_LOAD)?), ty)
            }
            function::STORE | function::ATOMIC_STORE => {
                self.operand(record)?;
                let ty = self.operand(record)?;
                self.function.operands.swap(0, 1);
                Decoded::void(Op::Store(self.access(record, ty, record.code == function::ATOMIC_STORE)?))
            }
            function::ELEMENT_POINTER => self.element_pointer(record)?,
            function::CALL => self.call(record)?,
            function::BRANCH => self.branch(record)?,
            function::BINARY => {
                let ty = self.operand_pair(record)?;
                Decoded::flagged(record.binary(self.context, ty)?, ty, record)
            }
            function::COMPARE => {
                let ty = self.context.with_lane_type(self.operand_pair(record)?, Type::I1);
                Decoded::flagged(record.comparison()?, ty, record)
            }
            function::CAST => {
                self.operand(record)?;
                let ty = self.value_type(record)?;
                Decoded::flagged(Op::Cast(record.coded(&codes::CASTS)?), ty, record)
            }
            function::PHI => self.phi(record)?,
            function::ALLOCA => self.alloca(record)?,
            _ => self.rarer_instruction(record)?,
        })
    }

    #[inline(never)]
    fn rarer_instruction(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        Ok(match record.code {
            function::RETURN if record.is_empty() => Decoded::void(Op::Ret),
            function::RETURN => self.operand(record).map(|_| Decoded::void(Op::Ret))?,
            function::UNREACHABLE => Decoded::void(Op::Unreachable),
            function::SWITCH => self.switch(record)?,
            function::INDIRECT_BRANCH => {
                self.stated_operand(record)?;
                self.targets(record.fields).map(|()| Decoded::void(Op::IndirectBr))?
            }
            function::INVOKE => self.invoke(record)?,
            function::CALL_BRANCH => self.call_branch(record)?,
            function::UNARY => match (self.operand(record)?, record.next()?) {
                (ty, 0) => Decoded::flagged(Op::FNeg, ty, record),
                (_, code) => return Err(unknown("unary operation", code)),
            },
            function::FREEZE => Decoded::new(Op::Freeze, self.operand(record)?),
            function::SELECT => {
                let ty = self.operand_pair(record)?;
                self.operand(record)?;
                self.function.operands.rotate_right(1);
                Decoded::flagged(Op::Select, ty, record)
            }
            function::EXTRACT_ELEMENT | function::INSERT_ELEMENT | function::SHUFFLE => self.on_vector(record)?,
            function::EXTRACT_VALUE | function::INSERT_VALUE => self.on_aggregate(record)?,
            function::VA_ARG => {
                self.stated_operand(record)?;
                Decoded::new(Op::VaArg, self.value_type(record)?)
            }
            function::FENCE => {
                Decoded::void(Op::Fence { ordering: record.coded(&codes::ORDERINGS)?, scope: self.sync_scope(record)? })
            }
            function::COMPARE_EXCHANGE => self.compare_exchange(record)?,
            function::ATOMIC_UPDATE => self.atomic_update(record)?,
            _ => self.exception_handling(record)?,
        })
    }

    /// Two operands of one type.
    #[inline(always)]
    fn operand_pair(&mut self, record: &mut Record<'_>) -> Result<Type> {
        let ty = self.operand(record)?;
        self.operand_of_type(record, ty)?;
        Ok(ty)
    }

    /// A type, and an operand that has it.
    fn stated_operand(&mut self, record: &mut Record<'_>) -> Result<Type> {
        let ty = self.value_type(record)?;
        self.operand_of_type(record, ty)?;
        Ok(ty)
    }

    /// The type that follows from the operands just read.
    fn result_type(&self, op: Op) -> Result<Type> {
        let (context, state) = (self.context, &self.function);
        bezoar_upgrade::result_type(context, op, &state.operands, |value| state.body.type_of(context, value))
            .ok_or_else(|| Error::unplaced(format!("`{}` cannot take these operands", op.keyword())))
    }

    fn on_vector(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let vector = self.operand(record)?;
        let op = match record.code {
            function::EXTRACT_ELEMENT => Op::ExtractElement,
            function::SHUFFLE => self.operand_of_type(record, vector).map(|()| Op::ShuffleVector)?,
            _ => self.operand_of_type(record, self.context.lane_type(vector)).map(|()| Op::InsertElement)?,
        };
        self.operand(record)?;
        Ok(Decoded::new(op, self.result_type(op)?))
    }

    fn on_aggregate(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        self.operand(record)?;
        let op = match record.code {
            function::EXTRACT_VALUE => Op::ExtractValue,
            _ => self.operand(record).map(|_| Op::InsertValue)?,
        };
        for &index in [record.next()?].iter().chain(record.fields) {
            self.function.operands.push(self.context.int(Type::I32, index as i64).into());
        }
        Ok(Decoded::new(op, self.result_type(op)?))
    }

    fn phi(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let ty = self.value_type(record)?;
        while record.fields.len() >= 2 {
            self.numbered_operand(self.relative(record::signed(record.next()?) as u64), ty)?;
            self.target(record)?;
        }
        Ok(Decoded::flagged(Op::Phi, ty, record))
    }

    #[inline]
    fn branch(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        if record.fields.len() == 1 {
            return self.target(record).map(|()| Decoded::void(Op::Br));
        }
        let targets = record.take(2)?;
        self.operand_of_type(record, Type::I1)?;
        self.targets(targets).map(|()| Decoded::void(Op::CondBr))
    }

    fn switch(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let ty = self.stated_operand(record)?;
        self.target(record)?;
        while let Some(case) = record.optional() {
            self.numbered_operand(case as u32, ty)?;
            self.target(record)?;
        }
        Ok(Decoded::void(Op::Switch))
    }
}

/// Memory.
impl Reader<'_> {
    #[inline]
    fn element_pointer(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let (flags, op) = (record.next()?, Op::GetElementPtr { source: self.tables.ty(record)? });
        let (base, mut is_scalar) = (self.operand(record)?, true);
        while !record.is_empty() {
            is_scalar &= !self.operand(record)?.is_composite();
        }
        Ok(Decoded { op, ty: if is_scalar { base } else { self.result_type(op)? }, flags: record::flags(op, flags) })
    }

    fn alloca(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let (allocated, count_type) = (self.value_type(record)?, self.value_type(record)?);
        self.numbered_operand(record.next()? as u32, count_type)?;
        let bits = record.next()?;
        let align = record::alignment(bits & 0x1f | (bits >> 8 & 7) << 5)?;
        let align = align.unwrap_or_else(|| self.context.preferred_align(allocated));
        let (inalloca, swifterror) = (bits & alloca::INALLOCA != 0, bits & alloca::SWIFT_ERROR != 0);
        let space =
            record.optional().map_or(Ok(self.context.data_layout().alloca_address_space), record::address_space)?;
        Ok(Decoded::new(Op::Alloca { allocated, align, inalloca, swifterror }, Type::pointer(space)))
    }

    /// What follows the operands of a `load` or `store`.
    #[inline(always)]
    fn access(&self, record: &mut Record<'_>, ty: Type, is_atomic: bool) -> Result<Access> {
        let mut access = Access::plain(match record::alignment(record.next()?)? {
            Some(align) => align,
            None if is_atomic => return Err(Error::unplaced("an atomic access states no alignment")),
            None => self.context.abi_align(ty),
        });
        access.volatile = record.next()? != 0;
        if is_atomic {
            (access.ordering, access.scope) = (Some(record.coded(&codes::ORDERINGS)?), self.sync_scope(record)?);
        }
        Ok(access)
    }

    fn sync_scope(&self, record: &mut Record<'_>) -> Result<SyncScope> {
        match record.next()? {
            0 => Ok(SyncScope::SINGLE_THREAD),
            1 => Ok(SyncScope::SYSTEM),
            number => look_up(&self.tables.sync_scopes, number, "scope"),
        }
    }

    fn compare_exchange(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        self.operand(record)?;
        let (ty, volatile) = (self.operand_pair(record)?, record.next()? != 0);
        let (ordering, scope) = (Some(record.coded(&codes::ORDERINGS)?), self.sync_scope(record)?);
        let (failure, weak) = (record.coded(&codes::ORDERINGS)?, record.next()? != 0);
        let access = Access { align: self.update_alignment(record, ty)?, volatile, ordering, scope };
        Ok(Decoded::new(Op::CmpXchg { access, failure, weak }, self.context.struct_type(&[ty, Type::I1], false)))
    }

    fn atomic_update(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        self.operand(record)?;
        let (ty, op, volatile) = (self.operand(record)?, record.coded(&codes::ATOMIC_OPERATIONS)?, record.next()? != 0);
        let (ordering, scope) = (Some(record.coded(&codes::ORDERINGS)?), self.sync_scope(record)?);
        let access = Access { align: self.update_alignment(record, ty)?, volatile, ordering, scope };
        Ok(Decoded::new(Op::AtomicRmw { op, access }, ty))
    }

    /// An atomic update that states no alignment has that of its size.
    fn update_alignment(&self, record: &mut Record<'_>, ty: Type) -> Result<Align> {
        let stated = record::alignment(record.or_zero())?;
        Ok(stated.unwrap_or_else(|| Align::at_least(self.context.store_size(ty))))
    }
}

/// Exception handling.
impl Reader<'_> {
    fn exception_handling(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let op = match record.code {
            function::RESUME => return self.operand(record).map(|_| Decoded::void(Op::Resume)),
            function::LANDING_PAD => return self.landing_pad(record),
            function::CATCH_SWITCH => Op::CatchSwitch { unwinds_to_caller: true },
            function::CATCH_PAD => Op::CatchPad,
            function::CLEANUP_PAD => Op::CleanupPad,
            function::CATCH_RETURN => Op::CatchRet,
            function::CLEANUP_RETURN => Op::CleanupRet,
            code => return Err(unknown("instruction", code)),
        };
        self.operand_of_type(record, Type::TOKEN)?;
        Ok(match op {
            Op::CatchSwitch { .. } => {
                self.targets(record.counted()?)?;
                let unwinds_to = record.optional();
                self.targets(unwinds_to.as_slice())?;
                Decoded::new(Op::CatchSwitch { unwinds_to_caller: unwinds_to.is_none() }, Type::TOKEN)
            }
            Op::CatchRet => self.target(record).map(|()| Decoded::void(op))?,
            Op::CleanupRet => self.targets(record.optional().as_slice()).map(|()| Decoded::void(op))?,
            _ => {
                (0..record.next()?).try_for_each(|_| self.operand(record).map(drop))?;
                Decoded::new(op, Type::TOKEN)
            }
        })
    }

    fn landing_pad(&mut self, record: &mut Record<'_>) -> Result<Decoded> {
        let (ty, cleanup) = (self.value_type(record)?, record.next()? != 0);
        for _ in 0..record.next()? {
            // The operand's type also says whether the clause is a filter.
            record.next()?;
            self.operand(record)?;
        }
        Ok(Decoded::new(Op::LandingPad { cleanup }, ty))
    }
}
