//! Mod/ref queries: whether an instruction may write or read a location.
//!
//! An instruction is first summarised as a [`MemoryOp`], which is then cheap to test against many locations.

use bezoar_ir::{
    AttributeKind, Block, Call, Inst, Intrinsic, MemoryAccess, MemoryLocation, Op, SideTable, TailKind, Value,
};

use super::{AliasAnalysis, Location, ObjectKind};
use crate::analysis::effects::{always_continues, argument_has, call_memory, returns_twice};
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

    /// Whether the next instruction is sure to be reached.
    #[inline]
    pub fn continues(&self) -> bool {
        !matches!(self, Self::Call { continues: false, .. } | Self::Barrier)
    }
}

/// The memory operations of each block, in order.
pub type BlockMemoryOps = SideTable<Block, Vec<(Inst, MemoryOp)>>;

impl AliasAnalysis {
    /// Lists the memory operations of all reachable blocks.
    pub fn memory_ops(&self, function: FunctionRef<'_>, cfg: &Cfg) -> BlockMemoryOps {
        let mut all = BlockMemoryOps::default();
        for &block in cfg.reverse_postorder() {
            all[block] =
                function.body.insts(block).filter_map(|inst| Some((inst, self.memory_op(function, inst)?))).collect();
        }
        all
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
            _ if location.kind == ObjectKind::Constant => false,
            MemoryOp::Store(to) | MemoryOp::Fill(to) | MemoryOp::Copy { to, .. } => {
                self.may_overlap(function, to, location)
            }
            MemoryOp::Lifetime { slot, .. } => self.may_lie_in(function, inst, location, *slot),
            MemoryOp::Call { arguments, others, .. } => {
                others.writes() && self.is_visible_to(function, inst, location)
                    || arguments.writes() && self.is_passed(function, inst, location, AttributeKind::ReadOnly)
            }
            MemoryOp::Barrier => self.is_affected_by_barrier(function, inst, location),
        }
    }

    /// Whether `inst`, whose operation is `memory_op`, may depend on what `location` holds.
    #[inline]
    pub fn may_read(&self, function: FunctionRef<'_>, inst: Inst, memory_op: &MemoryOp, location: &Location) -> bool {
        match memory_op {
            MemoryOp::Load(from) | MemoryOp::Copy { from, .. } => self.may_overlap(function, from, location),
            MemoryOp::Store(_) | MemoryOp::Fill(_) | MemoryOp::Lifetime { .. } => false,
            MemoryOp::Call { arguments, others, .. } => {
                others.reads() && self.is_visible_to(function, inst, location)
                    || arguments.reads() && self.is_passed(function, inst, location, AttributeKind::WriteOnly)
            }
            MemoryOp::Barrier => self.is_affected_by_barrier(function, inst, location),
        }
    }

    #[inline]
    pub fn may_access(&self, function: FunctionRef<'_>, inst: Inst, memory_op: &MemoryOp, location: &Location) -> bool {
        self.may_write(function, inst, memory_op, location) || self.may_read(function, inst, memory_op, location)
    }

    /// Whether a callee may find the location without being passed it. A `tail` call leaves its caller's slots alone.
    fn is_visible_to(&self, function: FunctionRef<'_>, call: Inst, location: &Location) -> bool {
        let is_tail = matches!(function.body.op(call), Op::Call(_, TailKind::Tail));
        !(self.is_unescaped_at(location, call) || is_tail && location.kind == ObjectKind::Stack)
    }

    /// Whether an argument that lacks the attribute `harmless` may point into the location's object.
    fn is_passed(&self, function: FunctionRef<'_>, inst: Inst, location: &Location, harmless: AttributeKind) -> bool {
        let Some(call) = function.call(inst) else { return true };
        call.arguments.iter().enumerate().any(|(index, &argument)| {
            let has = |kind| argument_has(function.context, &call, index, kind);
            let is_harmless = || match has(AttributeKind::ByVal) {
                true => harmless == AttributeKind::ReadOnly,
                false => has(harmless) || has(AttributeKind::ReadNone),
            };
            function.context.lane_type(function.type_of(argument)).is_pointer()
                && self.may_lie_in(function, inst, location, argument)
                && !is_harmless()
        })
    }

    /// Whether the location may be part of the object that `inst` has a pointer into.
    #[inline]
    fn may_lie_in(&self, function: FunctionRef<'_>, inst: Inst, location: &Location, pointer: Value) -> bool {
        let object = self.objects.of(function, pointer);
        let (kind, time) = (ObjectKind::of(function, object), self.objects.time(inst));
        let is_invalid_null =
            pointer == bezoar_ir::Constant::NULL.into() && !function.null_is_valid(bezoar_ir::Type::PTR);
        object == location.object
            || !is_invalid_null && self.may_be_one_object(location, &Location { object, kind, time, ..*location })
    }

    /// Only a non-escaping slot that the instruction is not passed is safe. A second return from `setjmp` may come
    /// after any escape, so the time does not matter.
    fn is_affected_by_barrier(&self, function: FunctionRef<'_>, inst: Inst, location: &Location) -> bool {
        let is_passed = |&operand: &Value| self.objects.of(function, operand) == location.object;
        let is_safe = location.kind == ObjectKind::Stack && self.never_escapes(location);
        !is_safe || function.call(inst).is_some() || function.body.operands(inst).iter().any(is_passed)
    }
}
