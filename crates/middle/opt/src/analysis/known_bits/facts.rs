//! Tracks the known bits and ranges of all values during a walk down the dominator tree.
//!
//! Each instruction is evaluated once, from the entries of its operands, so a query needs no recursive search. Branch
//! conditions and assumptions refine the entries, and an undo log restores them when the walk leaves the dominated
//! blocks. The walking pass must not drop a flag of an instruction that has been evaluated.

use bezoar_ir::{
    AttachmentKind, AttributeKind, AttributeValue, Attributes, BinaryOp, Block, CastOp, Constant, Flags, Id, Inst,
    IntPredicate, Linkage, Op, Type, Value,
};
use rustc_hash::FxHashMap;

use super::{KnownBits, Orders};
use crate::analysis::function::local_index;
use crate::analysis::{Cfg, FunctionRef};

/// How far into a condition's operands its truth is followed.
const MAX_CONDITION_DEPTH: u32 = 4;
/// The most cases of a `switch` that anything is learnt from: in a case, and in the default.
const MAX_CASES: usize = 256;
const MAX_EXCLUDED_CASES: usize = 4;

/// The default knows only constants.
#[derive(Default)]
pub struct Facts {
    parameter_count: usize,
    /// For parameters and then instructions, an index into `entries`, or [`NO_ENTRY`].
    slots: Vec<u32>,
    entries: Vec<KnownBits>,
    orders: FxHashMap<(Value, Value), Orders>,
    undo: Vec<Undo>,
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
        self.entries.get(*self.slots.get(self.slot(value)?)? as usize)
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
        self.set(self.parameter_count + inst.index(), known);
        known.as_constant()
    }

    fn set(&mut self, slot: usize, known: KnownBits) {
        if !known.is_unknown() {
            if slot >= self.slots.len() {
                self.slots.resize(slot + 1, NO_ENTRY);
            }
            self.slots[slot] = self.entries.len() as u32;
            self.entries.push(known);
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
            Op::Alloca { .. } => not_null(),
            Op::GetElementPtr { .. } if data.flags.intersects(Flags::INBOUNDS | Flags::NUW) => {
                if operand(0)?.umin > 0 {
                    not_null()
                } else {
                    None
                }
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

    /// A value from a back edge has no entry yet, but one that steps the phi by a constant is understood.
    fn of_phi(&self, function: FunctionRef<'_>, phi: Inst) -> Option<KnownBits> {
        let step_of = |value: Value| {
            let inst = value.as_inst().filter(|&inst| function.body.op(inst) == Op::Binary(BinaryOp::Add))?;
            let [from, step] = function.body.first_operands(inst);
            if from != phi.into() {
                return None;
            }
            Some((function.context.as_i64(step)?, function.body[inst].flags))
        };
        let values = || function.body.incoming(phi).map(|(value, _)| value);
        let mut starts = values().filter(|&value| step_of(value).is_none());
        let first = self.of(function, starts.next()?)?;
        let start = starts.try_fold(first, |all, value| Some(all.union(&self.of(function, value)?)))?;
        Some(values().filter_map(step_of).fold(start, |known, (step, flags)| stepped(&known, step, flags)).reduced())
    }
}

/// Learning from conditions.
impl Facts {
    /// A point to [go back to](Self::roll_back).
    pub fn checkpoint(&self) -> usize {
        self.undo.len()
    }

    pub fn roll_back(&mut self, mark: usize) {
        for undo in self.undo.drain(mark..).rev() {
            match undo {
                Undo::Slot(slot, entry) => self.slots[slot] = entry,
                Undo::Order(pair, Orders::ANY) => _ = self.orders.remove(&pair),
                Undo::Order(pair, orders) => _ = self.orders.insert(pair, orders),
            }
        }
    }

    /// Learns that an `i1` has this value, and is not poison.
    pub fn assume(&mut self, function: FunctionRef<'_>, condition: Value, holds: bool) {
        self.learn(function, condition, KnownBits::constant(1, holds.into()), MAX_CONDITION_DEPTH);
    }

    /// Learns what it takes to get into `block`, if there is only one way.
    pub fn enter(&mut self, function: FunctionRef<'_>, cfg: &Cfg, block: Block) {
        if let &[from] = cfg.predecessors(block) {
            self.assume_edge(function, from, block);
        }
    }

    /// Learns what the terminator of `from` found, given that it went to `to`.
    pub fn assume_edge(&mut self, function: FunctionRef<'_>, from: Block, to: Block) {
        let Some(last) = function.body.terminator(from) else { return };
        match (function.body.op(last), function.body.operands(last)) {
            (Op::CondBr, &[condition, if_true, if_false]) if if_true != if_false => {
                self.assume(function, condition, if_true == to.into())
            }
            (Op::Switch, &[value, default, ref cases @ ..])
                if default == to.into() && cases.len() <= 2 * MAX_EXCLUDED_CASES =>
            {
                function
                    .body
                    .cases(last)
                    .filter(|case| case.1 != to)
                    .for_each(|(case, _)| self.assume_order(function, IntPredicate::Ne, value, case));
            }
            (Op::Switch, &[value, default, ref cases @ ..]) if default != to.into() && cases.len() <= 2 * MAX_CASES => {
                let own =
                    function.body.cases(last).filter(|case| case.1 == to).map(|(case, _)| self.of(function, case));
                if let Some(Some(known)) = own.reduce(|first, second| Some(first?.union(&second?))) {
                    self.refine(function, value, known);
                }
            }
            _ => {}
        }
    }

    /// Learns what holds of a value wherever it is, and nothing of its operands.
    pub fn record(&mut self, value: Value, known: KnownBits) {
        let known = self.entry(value).map_or(known, |old| old.intersection(&known));
        if let Some(slot) = self.slot(value) {
            self.set(slot, known);
        }
    }

    /// Learns more of a value.
    fn refine(&mut self, function: FunctionRef<'_>, value: Value, known: KnownBits) {
        self.learn(function, value, known, MAX_CONDITION_DEPTH);
    }

    /// Learns that a comparison holds.
    pub fn assume_order(&mut self, function: FunctionRef<'_>, predicate: IntPredicate, left: Value, right: Value) {
        self.learn_order(function, predicate, left, right, MAX_CONDITION_DEPTH);
    }

    fn learn_order(
        &mut self,
        function: FunctionRef<'_>,
        predicate: IntPredicate,
        left: Value,
        right: Value,
        depth: u32,
    ) {
        for (predicate, left, right) in [(predicate, left, right), (predicate.swapped(), right, left)] {
            if left.as_constant().is_none()
                && let (Some(first), Some(second)) = (self.of(function, left), self.of(function, right))
            {
                self.learn(function, left, first.given(predicate, &second), depth);
                // Bounds say all that an ordering against a constant does.
                if right.as_constant().is_none() || predicate == IntPredicate::Ne {
                    let orders = self.orders.entry((left, right)).or_insert(Orders::ANY);
                    self.undo.push(Undo::Order((left, right), *orders));
                    *orders = orders.intersection(Orders::of(predicate));
                }
            }
        }
    }

    fn learn(&mut self, function: FunctionRef<'_>, value: Value, known: KnownBits, depth: u32) {
        let Some(slot) = self.slot(value) else { return };
        if known.is_unknown() {
            return;
        }
        let known = self.entry(value).map_or(known, |old| old.intersection(&known));
        if !known.is_unknown() {
            self.undo.push(Undo::Slot(slot, self.slots.get(slot).copied().unwrap_or(NO_ENTRY)));
            self.set(slot, known);
        }
        if let (Some(inst), Some(depth)) = (value.as_inst(), depth.checked_sub(1)) {
            self.learn_of_operands(function, inst, known, depth);
        }
    }

    fn learn_of_operands(&mut self, function: FunctionRef<'_>, inst: Inst, known: KnownBits, depth: u32) {
        let (data, operands) = (&function.body[inst], function.body.operands(inst));
        let unknown = KnownBits::unknown(known.width);
        let mut both = |known, pair: [Value; 2]| pair.into_iter().for_each(|it| self.learn(function, it, known, depth));
        match (data.op, known.as_constant()) {
            (Op::ICmp(predicate), Some(holds)) => {
                let predicate = if holds == 1 { predicate } else { predicate.negated() };
                self.learn_order(function, predicate, operands[0], operands[1], depth);
            }
            (Op::Select, Some(1)) if operands[2] == Constant::FALSE.into() => both(known, [operands[0], operands[1]]),
            (Op::Select, Some(0)) if operands[1] == Constant::TRUE.into() => both(known, [operands[0], operands[2]]),
            (Op::Binary(BinaryOp::Or), Some(0)) => both(known, [operands[0], operands[1]]),
            (Op::Binary(BinaryOp::And), _) => {
                let zeros = known.zeros & function.context.as_u64(operands[1]).unwrap_or(0);
                both(KnownBits { zeros, ones: known.ones, ..unknown }.reduced(), [operands[0], operands[1]]);
            }
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Xor)), _) => {
                let Some(constant) = function.context.as_u64(operands[1]) else { return };
                let inverse = if op == BinaryOp::Add { BinaryOp::Sub } else { op };
                let before =
                    KnownBits::binary(inverse, Flags::empty(), &known, &KnownBits::constant(known.width, constant));
                self.learn(function, operands[0], before, depth);
            }
            (Op::Cast(CastOp::ZExt | CastOp::SExt), _) => {
                let Some(width) = function.type_of(operands[0]).int_width() else { return };
                self.learn(function, operands[0], known.cast(CastOp::Trunc, Flags::empty(), width), depth);
            }
            (Op::Cast(CastOp::Trunc), _) if data.flags.contains(Flags::NUW) => {
                let Some(width) = width_of(function, function.type_of(operands[0])) else { return };
                self.learn(function, operands[0], known.cast(CastOp::ZExt, Flags::empty(), width), depth);
            }
            _ => {}
        }
    }
}

fn non_zero(width: u32) -> KnownBits {
    KnownBits::range(width, 1, 0)
}

/// What is known of a value after `step` was added to it any number of times. It is not reduced, as what one
/// part says of another would not outlast a different step in between.
fn stepped(start: &KnownBits, step: i64, flags: Flags) -> KnownBits {
    let mut known = KnownBits::unknown(start.width);
    let untouched = super::low_mask(step.trailing_zeros());
    (known.zeros, known.ones) = (start.zeros & untouched, start.ones & untouched);
    if flags.contains(Flags::NUW) {
        known.umin = start.umin;
    }
    match (flags.contains(Flags::NSW), step >= 0) {
        (true, true) => known.smin = start.smin,
        (true, false) => known.smax = start.smax,
        (false, _) => {}
    }
    known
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
            non_zero(width)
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
