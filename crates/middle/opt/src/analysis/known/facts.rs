//! What is known of every value at one point of a walk down the dominator tree.
//!
//! Each instruction is described once, from its operands' entries, so there is no search. Branch conditions and
//! assumptions sharpen entries until the walk leaves the blocks that they dominate. The walker must not drop a flag of
//! an instruction that was described.

use bezoar_ir::analysis::Flow;
use bezoar_ir::{
    AttachmentKind, AttributeKind, AttributeValue, Attributes, BinaryOp, Block, CastOp, Constant, Flags, Id, Inst,
    IntPredicate, Linkage, Op, Type, Value, ValueKind,
};
use rustc_hash::FxHashMap;

use super::{Known, Orders};
use crate::analysis::View;

/// How far into a condition's operands its truth is followed.
const MAX_CONDITION_DEPTH: u32 = 4;
/// The most cases of a `switch` that anything is learnt from: in a case, and in the default.
const MAX_CASES: usize = 256;
const MAX_EXCLUDED_CASES: usize = 4;

/// The default knows only constants.
#[derive(Default)]
pub struct Facts {
    parameter_count: usize,
    /// For parameters and then instructions, an index into `entries`, or [`NOTHING`].
    slots: Vec<u32>,
    entries: Vec<Known>,
    orders: FxHashMap<(Value, Value), Orders>,
    undo: Vec<Undo>,
}

const NOTHING: u32 = u32::MAX;

enum Undo {
    Slot(usize, u32),
    Order((Value, Value), Orders),
}

/// The width of a type that can be described.
#[inline]
fn width_of(view: View<'_>, ty: Type) -> Option<u32> {
    let pointer_width = || Some(view.context.data_layout().pointer(ty.address_space()?).width);
    ty.int_width().or_else(pointer_width).filter(|&width| width <= 64)
}

/// Asking.
impl Facts {
    pub fn new(view: View<'_>) -> Self {
        let parameter_count = view.body.parameters.len();
        let slots = vec![NOTHING; parameter_count + view.body.inst_id_count()];
        let mut facts = Self { parameter_count, slots, ..Self::default() };
        for (index, &ty) in (0..).zip(&view.body.parameters) {
            if let Some(width) = width_of(view, ty) {
                facts.set(index as usize, promised(view, ty, Known::nothing(width), view.parameter_attributes(index)));
            }
        }
        facts
    }

    #[inline]
    fn slot(&self, value: Value) -> Option<usize> {
        match value.kind() {
            ValueKind::Inst(inst) => Some(self.parameter_count + inst.index()),
            ValueKind::Parameter(index) => Some(index as usize),
            _ => None,
        }
    }

    /// `None` for a constant, and if nothing is known.
    #[inline]
    pub fn entry(&self, value: Value) -> Option<&Known> {
        self.entries.get(*self.slots.get(self.slot(value)?)? as usize)
    }

    /// `None` for a type that cannot be described.
    #[inline]
    pub fn of(&self, view: View<'_>, value: Value) -> Option<Known> {
        if let Some(&known) = self.entry(value) {
            return Some(known);
        }
        let width = width_of(view, view.type_of(value))?;
        Some(value.as_constant().map_or(Known::nothing(width), |constant| of_constant(view, constant, width)))
    }

    /// The outcome of a comparison here, if it is always the same.
    pub fn compare(&self, view: View<'_>, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        let (first, second) = (self.of(view, left)?, self.of(view, right)?);
        first.compare(predicate, &second).or_else(|| {
            let orders = self.orders.get(&(left, right))?;
            let same_sign = first.signed_least >= 0 && second.signed_least >= 0;
            (if same_sign { orders.with_same_sign() } else { *orders }).decide(predicate)
        })
    }
}

/// Describing instructions.
impl Facts {
    /// Works out what an instruction gives, and returns that if it is a constant.
    #[inline]
    pub fn describe(&mut self, view: View<'_>, inst: Inst) -> Option<u64> {
        let known = self.transfer(view, inst, width_of(view, view.body[inst].ty)?)?;
        self.set(self.parameter_count + inst.index(), known);
        known.as_constant()
    }

    fn set(&mut self, slot: usize, known: Known) {
        if !known.is_nothing() {
            if slot >= self.slots.len() {
                self.slots.resize(slot + 1, NOTHING);
            }
            self.slots[slot] = self.entries.len() as u32;
            self.entries.push(known);
        }
    }

    fn transfer(&self, view: View<'_>, inst: Inst, width: u32) -> Option<Known> {
        let (data, operands) = (&view.body[inst], view.body.operands(inst));
        let operand = |index: usize| self.of(view, operands[index]);
        let not_null = || (!view.null_is_valid(data.ty)).then(|| non_zero(width));
        match data.op {
            Op::Binary(op) => Some(Known::binary(op, data.flags, &operand(0)?, &operand(1)?)),
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                Some(operand(0)?.cast(op, data.flags, width))
            }
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => operand(0).filter(|known| known.width == width),
            Op::ICmp(predicate) => {
                Some(Known::constant(1, self.compare(view, predicate, operands[0], operands[1])?.into()))
            }
            Op::Select => Some(operand(1)?.either(&operand(2)?)),
            Op::Phi => self.of_phi(view, inst),
            Op::Alloca { .. } => not_null(),
            Op::GetElementPtr { .. } if data.flags.intersects(Flags::INBOUNDS | Flags::NUW) => {
                (operand(0)?.least > 0).then(not_null)?
            }
            Op::Load(_) => of_metadata(view, inst, width),
            Op::Call(..) | Op::Invoke(_) => self.of_call(view, inst, width),
            _ => None,
        }
    }

    fn of_call(&self, view: View<'_>, inst: Inst, width: u32) -> Option<Known> {
        let (call, ty) = (view.call(inst)?, view.body[inst].ty);
        let argument = |index: usize| self.of(view, *call.arguments.get(index)?).filter(|it| it.width == width);
        let computed = call.intrinsic(view.context).and_then(|intrinsic| {
            let first = argument(0)?;
            Some(Known::intrinsic(intrinsic, &first, &argument(1).unwrap_or(first)))
        });
        let known = computed.or_else(|| of_metadata(view, inst, width)).unwrap_or(Known::nothing(width));
        Some(view.result_attributes(&call).into_iter().fold(known, |known, set| promised(view, ty, known, set)))
    }

    /// A value from a back edge has no entry yet, but one that steps the phi by a constant is understood.
    fn of_phi(&self, view: View<'_>, phi: Inst) -> Option<Known> {
        let step_of = |value: Value| {
            let inst = value.as_inst().filter(|&inst| view.body.op(inst) == Op::Binary(BinaryOp::Add))?;
            let [from, step] = view.body.first_operands(inst);
            Some((view.context.as_i64(step).filter(|_| from == phi.into())?, view.body[inst].flags))
        };
        let values = || view.body.incoming(phi).map(|(value, _)| value);
        let mut starts = values().filter(|&value| step_of(value).is_none());
        let first = self.of(view, starts.next()?)?;
        let start = starts.try_fold(first, |all, value| Some(all.either(&self.of(view, value)?)))?;
        Some(values().filter_map(step_of).fold(start, |known, (step, flags)| stepped(&known, step, flags)).sharpened())
    }
}

/// Learning from conditions.
impl Facts {
    /// A point to [go back to](Self::forget_since).
    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        for undo in self.undo.drain(mark..).rev() {
            match undo {
                Undo::Slot(slot, entry) => self.slots[slot] = entry,
                Undo::Order(pair, Orders::ANY) => _ = self.orders.remove(&pair),
                Undo::Order(pair, orders) => _ = self.orders.insert(pair, orders),
            }
        }
    }

    /// Learns that an `i1` has this value, and is not poison.
    pub fn assume(&mut self, view: View<'_>, condition: Value, holds: bool) {
        self.learn(view, condition, Known::constant(1, holds.into()), MAX_CONDITION_DEPTH);
    }

    /// Learns what it takes to get into `block`, if there is only one way.
    pub fn enter(&mut self, view: View<'_>, flow: &Flow, block: Block) {
        if let &[from] = flow.predecessors(block) {
            self.assume_edge(view, from, block);
        }
    }

    /// Learns what the terminator of `from` found, given that it went to `to`.
    pub fn assume_edge(&mut self, view: View<'_>, from: Block, to: Block) {
        let Some(last) = view.body.terminator(from) else { return };
        match (view.body.op(last), view.body.operands(last)) {
            (Op::CondBr, &[condition, if_true, if_false]) if if_true != if_false => {
                self.assume(view, condition, if_true == to.into())
            }
            (Op::Switch, &[value, default, ref cases @ ..])
                if default == to.into() && cases.len() <= 2 * MAX_EXCLUDED_CASES =>
            {
                view.body
                    .cases(last)
                    .filter(|case| case.1 != to)
                    .for_each(|(case, _)| self.assume_order(view, IntPredicate::Ne, value, case));
            }
            (Op::Switch, &[value, default, ref cases @ ..]) if default != to.into() && cases.len() <= 2 * MAX_CASES => {
                let own = view.body.cases(last).filter(|case| case.1 == to).map(|(case, _)| self.of(view, case));
                own.reduce(|first, second| Some(first?.either(&second?)))
                    .flatten()
                    .into_iter()
                    .for_each(|known| self.refine(view, value, known));
            }
            _ => {}
        }
    }

    /// Learns what holds of a value wherever it is, and nothing of its operands.
    pub fn note(&mut self, value: Value, known: Known) {
        let known = self.entry(value).map_or(known, |old| old.both(&known));
        self.slot(value).into_iter().for_each(|slot| self.set(slot, known));
    }

    /// Learns more of a value.
    fn refine(&mut self, view: View<'_>, value: Value, known: Known) {
        self.learn(view, value, known, MAX_CONDITION_DEPTH);
    }

    /// Learns that a comparison holds.
    pub fn assume_order(&mut self, view: View<'_>, predicate: IntPredicate, left: Value, right: Value) {
        self.learn_order(view, predicate, left, right, MAX_CONDITION_DEPTH);
    }

    fn learn_order(&mut self, view: View<'_>, predicate: IntPredicate, left: Value, right: Value, depth: u32) {
        for (predicate, left, right) in [(predicate, left, right), (predicate.swapped(), right, left)] {
            if left.as_constant().is_none()
                && let (Some(first), Some(second)) = (self.of(view, left), self.of(view, right))
            {
                self.learn(view, left, first.given(predicate, &second), depth);
                // Bounds say all that an ordering against a constant does.
                if right.as_constant().is_none() || predicate == IntPredicate::Ne {
                    let orders = self.orders.entry((left, right)).or_insert(Orders::ANY);
                    self.undo.push(Undo::Order((left, right), *orders));
                    *orders = orders.both(Orders::of(predicate));
                }
            }
        }
    }

    fn learn(&mut self, view: View<'_>, value: Value, known: Known, depth: u32) {
        let Some(slot) = self.slot(value).filter(|_| !known.is_nothing()) else { return };
        let known = self.entry(value).map_or(known, |old| old.both(&known));
        if !known.is_nothing() {
            self.undo.push(Undo::Slot(slot, self.slots.get(slot).copied().unwrap_or(NOTHING)));
            self.set(slot, known);
        }
        if let (Some(inst), Some(depth)) = (value.as_inst(), depth.checked_sub(1)) {
            self.learn_of_operands(view, inst, known, depth);
        }
    }

    fn learn_of_operands(&mut self, view: View<'_>, inst: Inst, known: Known, depth: u32) {
        let (data, operands) = (&view.body[inst], view.body.operands(inst));
        let nothing = Known::nothing(known.width);
        let mut both = |known, pair: [Value; 2]| pair.into_iter().for_each(|it| self.learn(view, it, known, depth));
        match (data.op, known.as_constant()) {
            (Op::ICmp(predicate), Some(holds)) => {
                let predicate = if holds == 1 { predicate } else { predicate.negated() };
                self.learn_order(view, predicate, operands[0], operands[1], depth);
            }
            (Op::Select, Some(1)) if operands[2] == Constant::FALSE.into() => both(known, [operands[0], operands[1]]),
            (Op::Select, Some(0)) if operands[1] == Constant::TRUE.into() => both(known, [operands[0], operands[2]]),
            (Op::Binary(BinaryOp::Or), Some(0)) => both(known, [operands[0], operands[1]]),
            (Op::Binary(BinaryOp::And), _) => {
                let zeros = known.zeros & view.context.as_u64(operands[1]).unwrap_or(0);
                both(Known { zeros, ones: known.ones, ..nothing }.sharpened(), [operands[0], operands[1]]);
            }
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Xor)), _) => {
                let Some(constant) = view.context.as_u64(operands[1]) else { return };
                let inverse = if op == BinaryOp::Add { BinaryOp::Sub } else { op };
                let before = Known::binary(inverse, Flags::empty(), &known, &Known::constant(known.width, constant));
                self.learn(view, operands[0], before, depth);
            }
            (Op::Cast(CastOp::ZExt | CastOp::SExt), _) => {
                let Some(width) = view.type_of(operands[0]).int_width() else { return };
                self.learn(view, operands[0], known.cast(CastOp::Trunc, Flags::empty(), width), depth);
            }
            (Op::Cast(CastOp::Trunc), _) if data.flags.contains(Flags::NUW) => {
                let Some(width) = width_of(view, view.type_of(operands[0])) else { return };
                self.learn(view, operands[0], known.cast(CastOp::ZExt, Flags::empty(), width), depth);
            }
            _ => {}
        }
    }
}

fn non_zero(width: u32) -> Known {
    Known::range(width, 1, 0)
}

/// What is known of a value after `step` was added to it any number of times. It is not sharpened, as what one
/// part says of another would not outlast a different step in between.
fn stepped(start: &Known, step: i64, flags: Flags) -> Known {
    let mut known = Known::nothing(start.width);
    let untouched = super::low_mask(step.trailing_zeros());
    (known.zeros, known.ones) = (start.zeros & untouched, start.ones & untouched);
    if flags.contains(Flags::NUW) {
        known.least = start.least;
    }
    match (flags.contains(Flags::NSW), step >= 0) {
        (true, true) => known.signed_least = start.signed_least,
        (true, false) => known.signed_most = start.signed_most,
        (false, _) => {}
    }
    known
}

#[inline]
fn of_constant(view: View<'_>, constant: Constant, width: u32) -> Known {
    let context = view.context;
    match (context.as_i64(constant), constant.as_global().map(|global| &context.globals[global])) {
        (Some(value), _) => Known::constant(width, value as u64),
        _ if constant == Constant::NULL => Known::constant(width, 0),
        (_, Some(global))
            if (global.as_function().is_some() || global.as_variable().is_some())
                && global.linkage != Linkage::ExternWeak
                && global.address_space == 0
                && global.attachments.iter().all(|it| it.kind != AttachmentKind::ABSOLUTE_SYMBOL) =>
        {
            non_zero(width)
        }
        _ => Known::nothing(width),
    }
}

fn of_metadata(view: View<'_>, inst: Inst, width: u32) -> Option<Known> {
    let metadata = &view.context.metadata;
    if view.body[inst].ty.is_pointer() {
        return view.body.attachment(inst, AttachmentKind::NONNULL).map(|_| non_zero(width));
    }
    let bound = |node: Option<_>| view.context.as_u64(metadata.as_constant(node?)?);
    let range = |&[start, end]: &[_; 2]| Some(Known::range(width, bound(start)?, bound(end)?));
    let pairs = metadata.as_tuple(view.body.attachment(inst, AttachmentKind::RANGE)?)?.as_chunks().0;
    pairs.iter().map(range).reduce(|first, second| Some(first?.either(&second?)))?
}

/// Adds what a parameter's or a result's attributes promise.
fn promised(view: View<'_>, ty: Type, known: Known, attributes: &Attributes) -> Known {
    let is_dereferenceable = || attributes.has(AttributeKind::Dereferenceable) && !view.null_is_valid(ty);
    if attributes.has(AttributeKind::NonNull) || is_dereferenceable() {
        return known.both(&non_zero(known.width));
    }
    match attributes.value(AttributeKind::Range) {
        Some(&AttributeValue::Range(start, end)) => match [start, end].map(|bound| view.context.as_u64(bound)) {
            [Some(start), Some(end)] => known.both(&Known::range(known.width, start, end)),
            _ => known,
        },
        _ => known,
    }
}
