//! Tracks the known bits and ranges of all values during a walk down the dominator tree.
//!
//! Each instruction is evaluated once, from the entries of its operands, so a query needs no recursive search. Branch
//! conditions and assumptions refine the entries, and an undo log restores them when the walk leaves the dominated
//! blocks. The walking pass must not drop a flag of an instruction that has been evaluated.

use bezoar_ir::{
    Align, AttachmentKind, AttributeKind, AttributeValue, Attributes, Block, CastOp, Constant, ConstantKind, Flags, Id,
    Inst, IntPredicate, Intrinsic, Linkage, Op, Type, Value,
};
use rustc_hash::FxHashMap;

use super::{KnownBits, Orders};
use crate::analysis::FunctionRef;
use crate::analysis::function::local_index;

mod conditions;
mod phis;

/// How many selects in a row are looked through.
const MAX_SELECTS: usize = 4;

/// The default knows only constants.
#[derive(Default)]
pub struct Facts {
    parameter_count: usize,
    /// For parameters and then instructions, an index into `entries`, or [`NO_ENTRY`].
    slots: Vec<u32>,
    entries: Vec<Entry>,
    orders: FxHashMap<(Value, Value), Orders>,
    /// The entry that a phi's input had on the edge from one block to another.
    on_edges: FxHashMap<(Value, Block, Block), u32>,
    undo: Vec<Undo>,
}

struct Entry {
    known: KnownBits,
    /// Whether it rests on a condition, and so says nothing of what the value was in an earlier iteration.
    is_conditional: bool,
}

const NO_ENTRY: u32 = u32::MAX;

enum Undo {
    Slot(usize, u32),
    Order((Value, Value), Orders),
}

/// The width of a type that can be described.
#[inline]
fn width_of(function: FunctionRef<'_>, ty: Type) -> Option<u32> {
    let pointer_width = || Some(function.context.data_layout().pointer(ty.address_space()?).width);
    ty.int_width().or_else(pointer_width).filter(|&width| width <= 64)
}

/// Queries.
impl Facts {
    pub fn new(function: FunctionRef<'_>) -> Self {
        let parameter_count = function.body.parameters.len();
        let slots = vec![NO_ENTRY; parameter_count + function.body.inst_id_count()];
        let mut facts = Self { parameter_count, slots, ..Self::default() };
        for (index, &ty) in (0..).zip(&function.body.parameters) {
            if let Some(width) = width_of(function, ty) {
                facts.set(
                    index as usize,
                    with_attributes(function, ty, KnownBits::unknown(width), function.parameter_attributes(index)),
                    false,
                );
            }
        }
        facts
    }

    #[inline]
    fn slot(&self, value: Value) -> Option<usize> {
        local_index(self.parameter_count, value)
    }

    /// `None` for a constant, and if nothing is known.
    #[inline]
    pub fn entry(&self, value: Value) -> Option<&KnownBits> {
        Some(&self.entries.get(self.entry_index(value) as usize)?.known)
    }

    #[inline]
    fn entry_index(&self, value: Value) -> u32 {
        self.slot(value).and_then(|slot| self.slots.get(slot)).map_or(NO_ENTRY, |&index| index)
    }

    #[inline]
    fn is_conditional(&self, value: Value) -> bool {
        self.entries.get(self.entry_index(value) as usize).is_some_and(|entry| entry.is_conditional)
    }

    /// The arm that a `select` has picked, if its condition is known here. Any other value stands for itself.
    #[inline]
    pub fn chosen_arm(&self, function: FunctionRef<'_>, mut value: Value) -> Value {
        for _ in 0..MAX_SELECTS {
            let Some(select) = value.as_inst().filter(|&inst| matches!(function.body.op(inst), Op::Select)) else {
                break;
            };
            let [condition, if_true, if_false] = function.body.first_operands(select);
            let Some(holds) = self.entry(condition).and_then(KnownBits::as_constant) else { break };
            value = if holds == 1 { if_true } else { if_false };
        }
        value
    }

    /// `None` for a type that cannot be described.
    #[inline]
    pub fn of(&self, function: FunctionRef<'_>, value: Value) -> Option<KnownBits> {
        if let Some(&known) = self.entry(value) {
            return Some(known);
        }
        let width = width_of(function, function.type_of(value))?;
        Some(value.as_constant().map_or(KnownBits::unknown(width), |constant| of_constant(function, constant, width)))
    }

    /// The outcome of a comparison here, if it is always the same.
    pub fn compare(
        &self,
        function: FunctionRef<'_>,
        predicate: IntPredicate,
        left: Value,
        right: Value,
    ) -> Option<bool> {
        let (first, second) = (self.of(function, left)?, self.of(function, right)?);
        first.compare(predicate, &second).or_else(|| {
            let orders = self.orders.get(&(left, right))?;
            let same_sign = first.smin >= 0 && second.smin >= 0;
            (if same_sign { orders.with_same_sign() } else { *orders }).decide(predicate)
        })
    }
}

/// Evaluating instructions.
impl Facts {
    /// Works out what an instruction gives, and returns that if it is a constant.
    #[inline]
    pub fn evaluate(&mut self, function: FunctionRef<'_>, inst: Inst) -> Option<u64> {
        let known = self.transfer(function, inst, width_of(function, function.body[inst].ty)?)?;
        self.set(self.parameter_count + inst.index(), known, false);
        known.as_constant()
    }

    /// Learns what holds of a value wherever it is, and nothing of its operands.
    pub fn record(&mut self, value: Value, known: KnownBits) {
        let known = self.entry(value).map_or(known, |old| old.intersection(&known));
        if let Some(slot) = self.slot(value) {
            self.set(slot, known, self.is_conditional(value));
        }
    }

    fn set(&mut self, slot: usize, known: KnownBits, is_conditional: bool) {
        if !known.is_unknown() {
            if slot >= self.slots.len() {
                self.slots.resize(slot + 1, NO_ENTRY);
            }
            self.slots[slot] = self.entries.len() as u32;
            self.entries.push(Entry { known, is_conditional });
        }
    }

    fn transfer(&self, function: FunctionRef<'_>, inst: Inst, width: u32) -> Option<KnownBits> {
        let (data, operands) = (&function.body[inst], function.body.operands(inst));
        let operand = |index: usize| self.of(function, operands[index]);
        let not_null = || (!function.null_is_valid(data.ty)).then(|| non_zero(width));
        match data.op {
            Op::Binary(op) => Some(KnownBits::binary(op, data.flags, &operand(0)?, &operand(1)?)),
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                Some(operand(0)?.cast(op, data.flags, width))
            }
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => operand(0).filter(|known| known.width == width),
            Op::ICmp(predicate) => {
                Some(KnownBits::constant(1, self.compare(function, predicate, operands[0], operands[1])?.into()))
            }
            Op::Select => Some(operand(1)?.union(&operand(2)?)),
            Op::Phi => self.of_phi(function, inst),
            Op::Alloca { align, .. } => Some(aligned(not_null().unwrap_or(KnownBits::unknown(width)), align)),
            Op::GetElementPtr { source } if cannot_wrap(data.flags) => {
                let moves = source == Type::I8
                    && matches!(operands, &[_, bytes] if function.context.as_i64(bytes).is_some_and(|bytes| bytes != 0));
                if moves || operand(0)?.umin > 0 { not_null() } else { None }
            }
            Op::Load(_) => of_metadata(function, inst, width),
            Op::Call(..) | Op::Invoke(_) => self.of_call(function, inst, width),
            _ => None,
        }
    }

    fn of_call(&self, function: FunctionRef<'_>, inst: Inst, width: u32) -> Option<KnownBits> {
        let (call, ty) = (function.call(inst)?, function.body[inst].ty);
        let argument = |index: usize| self.of(function, *call.arguments.get(index)?).filter(|it| it.width == width);
        let computed = call.intrinsic(function.context).and_then(|intrinsic| {
            if matches!(intrinsic, Intrinsic::Ucmp | Intrinsic::Scmp) {
                return Some(KnownBits::range(width, u64::MAX, 2));
            }
            let first = argument(0)?;
            Some(KnownBits::intrinsic(intrinsic, &first, &argument(1).unwrap_or(first)))
        });
        let known = computed.or_else(|| of_metadata(function, inst, width)).unwrap_or(KnownBits::unknown(width));
        Some(
            function
                .result_attributes(&call)
                .into_iter()
                .fold(known, |known, set| with_attributes(function, ty, known, set)),
        )
    }
}

/// Whether a `getelementptr` with these flags can neither reach address zero nor leave it.
fn cannot_wrap(flags: Flags) -> bool {
    flags.intersects(Flags::INBOUNDS | Flags::NUW)
}

fn aligned(known: KnownBits, align: Align) -> KnownBits {
    KnownBits { zeros: known.zeros | (align.bytes() - 1) & known.mask(), ..known }
}

fn non_zero(width: u32) -> KnownBits {
    KnownBits::range(width, 1, 0)
}

#[inline]
fn of_constant(function: FunctionRef<'_>, constant: Constant, width: u32) -> KnownBits {
    let context = function.context;
    match (context.as_i64(constant), constant.as_global().map(|global| &context.globals[global])) {
        (Some(value), _) => KnownBits::constant(width, value as u64),
        _ if constant == Constant::NULL => KnownBits::constant(width, 0),
        (_, Some(global))
            if (global.as_function().is_some() || global.as_variable().is_some())
                && global.linkage != Linkage::ExternWeak
                && global.address_space == 0
                && global.attachments.iter().all(|it| it.kind != AttachmentKind::ABSOLUTE_SYMBOL) =>
        {
            // The address of a function may have low bits that say how to run it.
            let align = global.as_variable().and(global.align);
            align.map_or(non_zero(width), |align| aligned(non_zero(width), align))
        }
        _ if let ConstantKind::Expression(cast) = context.constant_kind(constant)
            && cast.op == Op::Cast(CastOp::IntToPtr)
            && let Some(address) = context.as_u64(cast.operands[0]) =>
        {
            KnownBits::constant(width, address)
        }
        _ => KnownBits::unknown(width),
    }
}

fn of_metadata(function: FunctionRef<'_>, inst: Inst, width: u32) -> Option<KnownBits> {
    let metadata = &function.context.metadata;
    if function.body[inst].ty.is_pointer() {
        return function.body.attachment(inst, AttachmentKind::NONNULL).map(|_| non_zero(width));
    }
    let bound = |node: Option<_>| function.context.as_u64(metadata.as_constant(node?)?);
    let range = |&[start, end]: &[_; 2]| Some(KnownBits::range(width, bound(start)?, bound(end)?));
    let pairs = metadata.as_tuple(function.body.attachment(inst, AttachmentKind::RANGE)?)?.as_chunks().0;
    pairs.iter().map(range).reduce(|first, second| Some(first?.union(&second?)))?
}

/// Adds what a parameter's or a result's attributes promise.
fn with_attributes(function: FunctionRef<'_>, ty: Type, known: KnownBits, attributes: &Attributes) -> KnownBits {
    let is_dereferenceable = || attributes.has(AttributeKind::Dereferenceable) && !function.null_is_valid(ty);
    if attributes.has(AttributeKind::NonNull) || is_dereferenceable() {
        return known.intersection(&non_zero(known.width));
    }
    match attributes.value(AttributeKind::Range) {
        Some(&AttributeValue::Range(start, end)) => match [start, end].map(|bound| function.context.as_u64(bound)) {
            [Some(start), Some(end)] => known.intersection(&KnownBits::range(known.width, start, end)),
            _ => known,
        },
        _ => known,
    }
}
