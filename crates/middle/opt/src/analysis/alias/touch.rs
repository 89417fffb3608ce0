//! What an instruction does to memory, in a form that is quick to hold against many locations.

use bezoar_ir::{AttributeKind, Call, Inst, Intrinsic, MemoryAccess, MemoryLocation, Op, TailKind, Value};

use super::{Aliases, Location, ObjectKind};
use crate::analysis::View;
use crate::utility::effects::{always_continues, argument_has, call_memory, returns_twice};

#[derive(Clone, Copy, Debug)]
pub enum Touch {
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

impl Touch {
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

impl Aliases {
    /// `None` if an instruction leaves alone all memory that the module can name, and always continues.
    #[inline]
    pub fn touch(&self, view: View<'_>, inst: Inst) -> Option<Touch> {
        let operands = view.body.operands(inst);
        let at = |pointer, ty| self.location(view, inst, pointer, view.fixed_size(ty));
        match view.body.op(inst) {
            Op::Load(access) if access.is_plain() => Some(Touch::Load(at(operands[0], view.body[inst].ty))),
            Op::Store(access) if access.is_plain() => Some(Touch::Store(at(operands[1], view.type_of(operands[0])))),
            Op::Call(..) | Op::Invoke(_) => self.touch_of_call(view, inst, &view.call(inst)?),
            Op::Load(_) | Op::Store(_) | Op::Fence { .. } | Op::CmpXchg { .. } | Op::AtomicRmw { .. } | Op::VaArg => {
                Some(Touch::Barrier)
            }
            Op::CallBr(_) | Op::CatchPad | Op::CatchRet | Op::CatchSwitch { .. } | Op::CleanupRet => {
                Some(Touch::Barrier)
            }
            _ => None,
        }
    }

    fn touch_of_call(&self, view: View<'_>, inst: Inst, call: &Call<'_>) -> Option<Touch> {
        use Intrinsic::*;
        let (context, arguments) = (view.context, call.arguments);
        let at = |index: usize| self.location(view, inst, arguments[index], context.as_u64(arguments[2]));
        let is_plain = || context.is_zero(arguments[3]) && matches!(view.body.op(inst), Op::Call(..));
        Some(match call.intrinsic(context) {
            Some(Assume | ExperimentalNoaliasScopeDecl) => return None,
            Some(Memcpy | Memmove) if is_plain() => Touch::Copy { to: at(0), from: at(1) },
            Some(Memset) if is_plain() => Touch::Fill(at(0)),
            Some(Memcpy | Memmove | Memset | Stackrestore) => Touch::Barrier,
            Some(marker @ (LifetimeStart | LifetimeEnd)) => {
                Touch::Lifetime { slot: arguments[0], starts: marker == LifetimeStart }
            }
            _ if returns_twice(context, call) => Touch::Barrier,
            _ if !call.site.bundles.is_empty() => Touch::Barrier,
            _ => {
                let effects = call_memory(context, call);
                let copies = (0..arguments.len()).any(|index| argument_has(context, call, index, AttributeKind::ByVal));
                let arguments = MemoryAccess::ALL[effects.at(MemoryLocation::Argument) as usize | usize::from(copies)];
                let others = effects.at(MemoryLocation::Other) as usize | effects.at(MemoryLocation::Errno) as usize;
                let (others, continues) = (MemoryAccess::ALL[others], always_continues(context, view.body, inst));
                if continues && (arguments, others) == (MemoryAccess::None, MemoryAccess::None) {
                    return None;
                }
                Touch::Call { arguments, others, continues }
            }
        })
    }

    /// Whether `inst`, which does `touch`, may change what `location` holds.
    #[inline]
    pub fn may_write(&self, view: View<'_>, inst: Inst, touch: &Touch, location: &Location) -> bool {
        match touch {
            Touch::Load(_) => false,
            _ if location.kind == ObjectKind::Constant => false,
            Touch::Store(to) | Touch::Fill(to) | Touch::Copy { to, .. } => self.may_overlap(view, to, location),
            Touch::Lifetime { slot, .. } => self.may_lie_in(view, inst, location, *slot),
            Touch::Call { arguments, others, .. } => {
                others.writes() && self.is_open_to(view, inst, location)
                    || arguments.writes() && self.is_passed(view, inst, location, AttributeKind::ReadOnly)
            }
            Touch::Barrier => self.is_behind_barrier(view, inst, location),
        }
    }

    /// Whether `inst`, which does `touch`, may depend on what `location` holds.
    #[inline]
    pub fn may_read(&self, view: View<'_>, inst: Inst, touch: &Touch, location: &Location) -> bool {
        match touch {
            Touch::Load(from) | Touch::Copy { from, .. } => self.may_overlap(view, from, location),
            Touch::Store(_) | Touch::Fill(_) | Touch::Lifetime { .. } => false,
            Touch::Call { arguments, others, .. } => {
                others.reads() && self.is_open_to(view, inst, location)
                    || arguments.reads() && self.is_passed(view, inst, location, AttributeKind::WriteOnly)
            }
            Touch::Barrier => self.is_behind_barrier(view, inst, location),
        }
    }

    #[inline]
    pub fn may_access(&self, view: View<'_>, inst: Inst, touch: &Touch, location: &Location) -> bool {
        self.may_write(view, inst, touch, location) || self.may_read(view, inst, touch, location)
    }

    /// Whether a callee may find the location without being handed it. A `tail` call leaves its caller's slots alone.
    fn is_open_to(&self, view: View<'_>, call: Inst, location: &Location) -> bool {
        let is_tail = matches!(view.body.op(call), Op::Call(_, TailKind::Tail));
        !(self.is_private_at(location, call) || is_tail && location.kind == ObjectKind::Stack)
    }

    /// Whether an argument that lacks the attribute `harmless` may point into the location's object.
    fn is_passed(&self, view: View<'_>, inst: Inst, location: &Location, harmless: AttributeKind) -> bool {
        let Some(call) = view.call(inst) else { return true };
        call.arguments.iter().enumerate().any(|(index, &argument)| {
            let has = |kind| argument_has(view.context, &call, index, kind);
            let is_harmless = || match has(AttributeKind::ByVal) {
                true => harmless == AttributeKind::ReadOnly,
                false => has(harmless) || has(AttributeKind::ReadNone),
            };
            view.context.lane_type(view.type_of(argument)).is_pointer()
                && self.may_lie_in(view, inst, location, argument)
                && !is_harmless()
        })
    }

    /// Whether the location may be part of the object that `inst` has a pointer into.
    #[inline]
    fn may_lie_in(&self, view: View<'_>, inst: Inst, location: &Location, pointer: Value) -> bool {
        let object = self.objects.of(view, pointer);
        let (kind, time) = (ObjectKind::of(view, object), self.objects.time(inst));
        let is_nowhere = pointer == bezoar_ir::Constant::NULL.into() && !view.null_is_valid(bezoar_ir::Type::PTR);
        object == location.object
            || !is_nowhere && self.may_be_one_object(location, &Location { object, kind, time, ..*location })
    }

    /// Only a private slot that the instruction is not handed is safe. A second return from `setjmp` may come after any
    /// escape, so the time does not matter.
    fn is_behind_barrier(&self, view: View<'_>, inst: Inst, location: &Location) -> bool {
        let is_handed = |&operand: &Value| self.objects.of(view, operand) == location.object;
        let is_safe = location.kind == ObjectKind::Stack && self.is_private(location);
        !is_safe || view.call(inst).is_some() || view.body.operands(inst).iter().any(is_handed)
    }
}
