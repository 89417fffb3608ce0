//! Mod/ref queries: whether an instruction may write or read a location.
//!
//! An instruction is first summarised as a [`MemoryOp`], which is then cheap to test against many locations.

use std::ops::Range;

use bezoar_ir::{
    AttributeKind, Block, Call, Inst, Intrinsic, MemoryAccess, MemoryLocation, Op, Table, TailKind, Value,
};

use super::objects::is_invalid_null;
use super::{AliasAnalysis, Location, ObjectKind};
use crate::analysis::effects::{always_continues, argument_access, argument_has, call_memory, returns_twice};
use crate::analysis::{Cfg, FunctionRef};

/// How an instruction accesses memory.
#[derive(Clone, Copy, Debug)]
pub enum MemoryOp {
    /// A load that is neither volatile nor atomic. The same goes for the next three.
    Load(Location),
    Store(Location),
    /// `llvm.memset`.
    Fill(Location),
    /// `llvm.memcpy` or `llvm.memmove`.
    Copy {
        to: Location,
        from: Location,
    },
    /// The start or the end of a stack slot's lifetime: what it held is gone.
    Lifetime {
        slot: Value,
        starts: bool,
    },
    /// Any other call, with what it may do through its arguments and to all that has escaped.
    Call {
        arguments: MemoryAccess,
        others: MemoryAccess,
        continues: bool,
    },
    /// Anything volatile or atomic, and whatever else no access should be moved past.
    Barrier,
}

impl MemoryOp {
    /// The one location that is written.
    #[inline]
    pub fn destination(&self) -> Option<&Location> {
        match self {
            Self::Store(to) | Self::Fill(to) | Self::Copy { to, .. } => Some(to),
            _ => None,
        }
    }

    #[inline]
    pub fn writes(&self) -> bool {
        match self {
            Self::Load(_) => false,
            Self::Call { arguments, others, .. } => arguments.writes() || others.writes(),
            _ => true,
        }
    }

    /// Whether the next instruction is sure to be reached.
    #[inline]
    pub fn continues(&self) -> bool {
        !matches!(self, Self::Call { continues: false, .. } | Self::Barrier)
    }
}

/// The memory operations of all reachable blocks.
pub struct MemoryOps {
    /// In reverse postorder.
    pub all: Vec<(Inst, MemoryOp)>,
    ranges: Table<Block, Range<u32>>,
}

impl MemoryOps {
    /// The indices of a block's operations.
    #[inline]
    pub fn range(&self, block: Block) -> Range<usize> {
        self.ranges[block].start as usize..self.ranges[block].end as usize
    }
}

impl AliasAnalysis {
    pub fn memory_ops(&self, function: FunctionRef<'_>, cfg: &Cfg) -> MemoryOps {
        let mut all = Vec::with_capacity(function.body.inst_id_count() / 8);
        let mut ranges = Table::filled(0..0, cfg.block_id_count());
        for &block in cfg.reverse_postorder() {
            let start = all.len() as u32;
            all.extend(function.body.insts(block).filter_map(|inst| Some((inst, self.memory_op(function, inst)?))));
            ranges[block] = start..all.len() as u32;
        }
        MemoryOps { all, ranges }
    }

    /// `None` if an instruction leaves alone all memory that the module can name, and always continues.
    #[inline]
    pub fn memory_op(&self, function: FunctionRef<'_>, inst: Inst) -> Option<MemoryOp> {
        let operands = function.body.operands(inst);
        let at = |pointer, ty| self.location(function, inst, pointer, function.fixed_size(ty));
        match function.body.op(inst) {
            Op::Load(access) if access.is_plain() => Some(MemoryOp::Load(at(operands[0], function.body[inst].ty))),
            Op::Store(access) if access.is_plain() => {
                Some(MemoryOp::Store(at(operands[1], function.type_of(operands[0]))))
            }
            Op::Call(..) | Op::Invoke(_) => self.memory_op_of_call(function, inst, &function.call(inst)?),
            Op::Load(_) | Op::Store(_) | Op::Fence { .. } | Op::CmpXchg { .. } | Op::AtomicRmw { .. } | Op::VaArg => {
                Some(MemoryOp::Barrier)
            }
            Op::CallBr(_) | Op::CatchPad | Op::CatchRet | Op::CatchSwitch { .. } | Op::CleanupRet => {
                Some(MemoryOp::Barrier)
            }
            _ => None,
        }
    }

    fn memory_op_of_call(&self, function: FunctionRef<'_>, inst: Inst, call: &Call<'_>) -> Option<MemoryOp> {
        use Intrinsic::*;
        let (context, arguments) = (function.context, call.arguments);
        let at = |index: usize| self.location(function, inst, arguments[index], context.as_u64(arguments[2]));
        let is_plain = || context.is_zero(arguments[3]) && matches!(function.body.op(inst), Op::Call(..));
        Some(match call.intrinsic(context) {
            Some(Assume | ExperimentalNoaliasScopeDecl) => return None,
            Some(Memcpy | Memmove) if is_plain() => MemoryOp::Copy { to: at(0), from: at(1) },
            Some(Memset) if is_plain() => MemoryOp::Fill(at(0)),
            Some(Memcpy | Memmove | Memset | Stackrestore) => MemoryOp::Barrier,
            // While a coroutine is suspended, its caller goes on, and is bound by no `noalias`.
            Some(CoroSuspend) => MemoryOp::Barrier,
            Some(marker @ (LifetimeStart | LifetimeEnd)) => {
                MemoryOp::Lifetime { slot: arguments[0], starts: marker == LifetimeStart }
            }
            _ if returns_twice(context, call) => MemoryOp::Barrier,
            _ if !call.site.bundles.is_empty() => MemoryOp::Barrier,
            _ => {
                let effects = call_memory(context, call);
                let copies = (0..arguments.len()).any(|index| argument_has(context, call, index, AttributeKind::ByVal));
                let arguments = MemoryAccess::ALL[effects.at(MemoryLocation::Argument) as usize | usize::from(copies)];
                let others = effects.at(MemoryLocation::Other) as usize | effects.at(MemoryLocation::Errno) as usize;
                let (others, continues) = (MemoryAccess::ALL[others], always_continues(context, function.body, inst));
                if continues && (arguments, others) == (MemoryAccess::None, MemoryAccess::None) {
                    return None;
                }
                MemoryOp::Call { arguments, others, continues }
            }
        })
    }

    /// Whether `inst`, whose operation is `memory_op`, may change what `location` holds.
    #[inline]
    pub fn may_write(&self, function: FunctionRef<'_>, inst: Inst, memory_op: &MemoryOp, location: &Location) -> bool {
        match memory_op {
            MemoryOp::Load(_) => false,
            _ if location.is_invariant => false,
            MemoryOp::Store(to) | MemoryOp::Fill(to) | MemoryOp::Copy { to, .. } => {
                self.may_write_through(to, location) && self.may_overlap(function, to, location)
            }
            MemoryOp::Lifetime { slot, .. } => {
                let object = self.whole_object(function, inst, *slot, location);
                object.object == location.object || self.may_be_one_object(location, &object)
            }
            MemoryOp::Call { .. } if self.is_always_scoped_apart(function, inst, location) => false,
            MemoryOp::Call { arguments, others, .. } => {
                let is_exposed = || !self.is_protected_until(location, self.objects.time(inst));
                others.writes() && is_exposed() && !spares_slots(function, inst, location)
                    || arguments.writes() && self.is_passed(function, inst, location, MemoryAccess::Write)
            }
            MemoryOp::Barrier => self.is_affected_by_barrier(function, inst, location),
        }
    }

    /// False if `pointer` could only lead to `location` by way of an escape for reading.
    #[inline]
    fn may_write_through(&self, pointer: &Location, location: &Location) -> bool {
        pointer.object == location.object || !self.is_protected_until(location, pointer.time)
    }

    /// Whether `inst`, whose operation is `memory_op`, may depend on what `location` holds.
    #[inline]
    pub fn may_read(&self, function: FunctionRef<'_>, inst: Inst, memory_op: &MemoryOp, location: &Location) -> bool {
        match memory_op {
            MemoryOp::Load(from) | MemoryOp::Copy { from, .. } => self.may_overlap(function, from, location),
            MemoryOp::Store(_) | MemoryOp::Fill(_) | MemoryOp::Lifetime { .. } => false,
            MemoryOp::Call { .. } if self.is_always_scoped_apart(function, inst, location) => false,
            MemoryOp::Call { arguments, others, .. } => {
                others.reads() && !self.is_unescaped_at(location, inst) && !spares_slots(function, inst, location)
                    || arguments.reads() && self.is_passed(function, inst, location, MemoryAccess::Read)
            }
            MemoryOp::Barrier => self.is_affected_by_barrier(function, inst, location),
        }
    }

    /// Whether a call may read the location through an argument, or may write it, as `access` says.
    fn is_passed(&self, function: FunctionRef<'_>, inst: Inst, location: &Location, access: MemoryAccess) -> bool {
        let Some(call) = function.call(inst) else { return true };
        // Only a pointer that is plainly derived from an unescaped object can lead there.
        let is_hidden = self.is_unescaped_at(location, inst);
        let may_point_there = |argument: Value| {
            if self.objects.of(function, argument) == location.object {
                return true;
            }
            if is_hidden || !function.context.lane_type(function.type_of(argument)).is_pointer() {
                return false;
            }
            let object = self.whole_object(function, inst, argument, location);
            !is_invalid_null(function, argument)
                && self.may_be_one_object(location, &object)
                && (!access.writes() || self.may_write_through(&object, location))
        };
        call.arguments.iter().enumerate().any(|(index, &argument)| {
            may_point_there(argument) && argument_access(function.context, &call, index) as u8 & access as u8 != 0
        })
    }

    /// A stand-in for the object that `inst` has a pointer into, to compare with the object of `like`.
    #[inline]
    pub(super) fn whole_object(
        &self,
        function: FunctionRef<'_>,
        inst: Inst,
        pointer: Value,
        like: &Location,
    ) -> Location {
        let object = self.objects.of(function, pointer);
        Location { object, kind: ObjectKind::of(function, object), time: self.birth(inst, object), ..*like }
    }

    /// No other thread can reach an object that has not escaped, so it is safe unless the instruction is passed it.
    fn is_affected_by_barrier(&self, function: FunctionRef<'_>, inst: Inst, location: &Location) -> bool {
        let is_passed = |&operand: &Value| self.objects.of(function, operand) == location.object;
        !self.is_unescaped_at(location, inst)
            || function.call(inst).is_some()
            || function.body.operands(inst).iter().any(is_passed)
    }
}

/// A `tail` call leaves its caller's slots alone.
#[inline]
fn spares_slots(function: FunctionRef<'_>, call: Inst, location: &Location) -> bool {
    location.kind == ObjectKind::Stack && matches!(function.body.op(call), Op::Call(_, TailKind::Tail))
}
