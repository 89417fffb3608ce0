//! Finds the expression of a value, and recognises the phis that are recurrences.

use std::cell::RefCell;

use bezoar_ir::{BinaryOp, Block, Body, CastOp, Flags, Inst, Intrinsic, Op, Step, Type, Value};
use smallvec::SmallVec;

use super::algebra::MAX_DEGREE;
use super::expr::{Expr, Kind, Operands, Scope, Sign, subject_of_value};
use super::{Memo, ScalarEvolution};
use crate::analysis::Loop;
use crate::analysis::known_bits::{Facts, KnownBits};

/// A value whose expression would have more nodes is unknown.
const MAX_SIZE: u32 = 48;
/// How many instructions are searched for the way from a phi to its next value.
const MAX_CYCLE_VISITS: u32 = 24;
/// How many instructions may lie between a phi and the one that it follows.
const MAX_LAG_DEPTH: usize = 4;
/// How deeply the operands of an unknown value are looked at for its known bits.
const MAX_KNOWN_BITS_DEPTH: u32 = 3;
/// How many values with one expression are remembered.
const MAX_HOLDERS: usize = 4;

/// A value as it is, or extended to a wider type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Plain,
    Extended(Sign, Type),
}

impl View {
    /// Whether the view of a result is the same operation on the views of its operands.
    fn passes_through(self, flags: Flags) -> bool {
        match self {
            Self::Plain => true,
            Self::Extended(sign, _) => flags.contains(sign.flag()),
        }
    }
}

#[derive(Default)]
pub(super) struct Values {
    /// `None` for an instruction that is not taken apart.
    exprs: Memo<(Inst, View), Option<Expr>>,
    holders: Memo<Expr, SmallVec<[Inst; MAX_HOLDERS]>>,
    facts: RefCell<Option<Facts>>,
    is_evaluated: Memo<Inst, ()>,
}

/// An operation on two integers with its flags. A disjoint `or` counts as the addition that it is.
pub(super) fn as_arithmetic(body: &Body, inst: Inst) -> Option<(BinaryOp, Flags, [Value; 2])> {
    let (Op::Binary(op), flags) = (body.op(inst), body[inst].flags) else { return None };
    let operands = body.first_operands(inst);
    Some(if flags.contains(Flags::DISJOINT) {
        (BinaryOp::Add, Flags::NUW | Flags::NSW, operands)
    } else {
        (op, flags, operands)
    })
}

impl ScalarEvolution<'_> {
    /// `None` if the value's type cannot be described. For an instruction's operand, prefer [`Self::of_use`].
    pub fn of(&self, body: &Body, value: impl Into<Value>) -> Option<Expr> {
        let value = value.into();
        let ty = body.type_of(self.context, value);
        if !self.describes(ty) {
            return None;
        }
        let known = match value.as_inst() {
            Some(inst) => self.taken_apart(body, inst, View::Plain),
            None => self.of_constant(body, value, ty),
        };
        known.or_else(|| self.unknown(body, value))
    }

    /// The same for a use in `block`. A value from a loop that is over by then is unknown, and no recurrence.
    pub fn of_use(&self, body: &Body, value: Value, block: Block) -> Option<Expr> {
        if self.has_left_its_loop(body, value, block) { self.unknown(body, value) } else { self.of(body, value) }
    }

    /// The extension of an integer that is used in `block`. It knows more than the extension of the value's expression,
    /// as it may rely on the value's flags.
    pub fn of_extended(&self, body: &Body, value: Value, sign: Sign, ty: Type, block: Block) -> Option<Expr> {
        if self.describes(ty) { self.viewed(body, value, View::Extended(sign, ty), block) } else { None }
    }

    /// The expression that is just this value.
    pub fn unknown(&self, body: &Body, value: Value) -> Option<Expr> {
        let ty = body.type_of(self.context, value);
        self.describes(ty).then(|| {
            self.leaf(Kind::Unknown(value), ty, || {
                let scope = match value.as_inst() {
                    Some(inst) => self.home(body, inst).map_or(Scope::Nowhere, |block| self.scope_of(block)),
                    None => Scope::Everywhere,
                };
                // The prover knows how a quotient or a mask stands to its operands.
                let is_arithmetic = value.as_inst().is_some_and(|inst| matches!(body.op(inst), Op::Binary(_)));
                let subjects =
                    if is_arithmetic { self.subjects_of_value(body, value, 1) } else { subject_of_value(value) };
                (self.known_bits_of_value(body, value, ty), scope, subjects)
            })
        })
    }

    /// Some of the instructions that have been found to have this expression.
    pub fn holders(&self, expr: Expr) -> impl Iterator<Item = Inst> + use<> {
        self.values.holders.get(expr).unwrap_or_default().into_iter()
    }

    /// What the phi of a loop's header starts as, and what it is given for the next iteration.
    pub fn start_and_next(&self, body: &Body, phi: Inst) -> Option<(Loop, Value, Value)> {
        let block = self.home(body, phi).filter(|&block| body.op(phi) == Op::Phi && self.loops.is_header(block))?;
        let id = self.loops.innermost(block)?;
        let shape = self.shape(body, id)?;
        let from = |source: Block| body.incoming(phi).find(|entry| entry.1 == source).map(|entry| entry.0);
        if body.operands(phi).len() != 4 {
            return None; // the pass has given the loop another way in
        }
        Some((id, from(shape.entering)?, from(shape.latch)?))
    }

    fn describes(&self, ty: Type) -> bool {
        match ty.address_space().map(|space| self.context.data_layout().pointer(space)) {
            Some(pointer) => pointer.width == pointer.index_width && pointer.width <= 64,
            None => ty.int_width().is_some_and(|width| width <= 64),
        }
    }

    pub(super) fn has_left_its_loop(&self, body: &Body, value: Value, block: Block) -> bool {
        let defined = value.as_inst().and_then(|inst| self.home(body, inst));
        defined.is_some_and(|defined| !self.knows(block) || self.is_in_finished_loop(defined, block))
    }

    fn of_constant(&self, body: &Body, value: Value, ty: Type) -> Option<Expr> {
        if ty.is_int() {
            return Some(self.constant(ty, self.context.as_i64(value)?));
        }
        let (base, offset) = self.function(body).split_offset(value);
        Some(self.add_constant(self.unknown(body, base)?, offset))
    }

    fn viewed(&self, body: &Body, value: Value, view: View, block: Block) -> Option<Expr> {
        let View::Extended(sign, ty) = view else { return self.of_use(body, value, block) };
        if let Some(inst) = value.as_inst()
            && !self.has_left_its_loop(body, value, block)
            && let Some(expr) = self.taken_apart(body, inst, view)
        {
            return Some(expr);
        }
        Some(self.extend(body, self.of_use(body, value, block)?, sign, ty, block))
    }

    fn taken_apart(&self, body: &Body, inst: Inst, view: View) -> Option<Expr> {
        let block = self.home(body, inst)?;
        self.nested(|| {
            self.values.exprs.answer((inst, view), || {
                let expr = self.take_apart(body, inst, view, block).filter(|&expr| self.size(expr) <= MAX_SIZE)?;
                let mut holders = self.values.holders.get(expr).unwrap_or_default();
                if view == View::Plain && holders.len() < MAX_HOLDERS {
                    holders.push(inst);
                    self.values.holders.set(expr, holders);
                }
                Some(expr)
            })
        })
    }

    fn take_apart(&self, body: &Body, inst: Inst, view: View, block: Block) -> Option<Expr> {
        let operand = |index: usize| self.of_use(body, body.operands(inst)[index], block);
        match (body.op(inst), view) {
            (Op::Phi, _) => self.of_phi(body, inst, view, block),
            (Op::Binary(_), _) => self.of_arithmetic(body, inst, view, block),
            (Op::Cast(op), _) => self.of_cast(body, inst, op, view, block),
            (_, View::Extended(..)) => None,
            (Op::GetElementPtr { .. }, _) => Some(self.add(operand(0)?, self.offset_of(body, inst, block)?)),
            (Op::Call(..), _) => Some(match body.intrinsic(self.context, inst)? {
                Intrinsic::Umin => self.min(Sign::Unsigned, operand(1)?, operand(2)?),
                Intrinsic::Smin => self.min(Sign::Signed, operand(1)?, operand(2)?),
                Intrinsic::Umax => self.max(Sign::Unsigned, operand(1)?, operand(2)?),
                Intrinsic::Smax => self.max(Sign::Signed, operand(1)?, operand(2)?),
                Intrinsic::UsubSat => self.sub(self.max(Sign::Unsigned, operand(1)?, operand(2)?), operand(2)?),
                _ => return None,
            }),
            (Op::ExtractValue, _) => {
                let (op, _, operands) = self.as_checked(body, inst, 0)?;
                self.apply(body, op, operands, view, block)
            }
            _ => None,
        }
    }

    /// If `inst` takes this field from the result of an intrinsic such as `llvm.sadd.with.overflow`, its operation.
    pub fn as_checked(&self, body: &Body, inst: Inst, field: i64) -> Option<(BinaryOp, Sign, [Value; 2])> {
        let (Op::ExtractValue, &[pair, index]) = (body.op(inst), body.operands(inst)) else { return None };
        let call = pair.as_inst()?;
        let (op, sign) = match body.intrinsic(self.context, call)? {
            Intrinsic::UaddWithOverflow => (BinaryOp::Add, Sign::Unsigned),
            Intrinsic::SaddWithOverflow => (BinaryOp::Add, Sign::Signed),
            Intrinsic::UsubWithOverflow => (BinaryOp::Sub, Sign::Unsigned),
            Intrinsic::SsubWithOverflow => (BinaryOp::Sub, Sign::Signed),
            Intrinsic::UmulWithOverflow => (BinaryOp::Mul, Sign::Unsigned),
            Intrinsic::SmulWithOverflow => (BinaryOp::Mul, Sign::Signed),
            _ => return None,
        };
        let [_, left, right] = body.first_operands(call);
        (self.context.as_i64(index) == Some(field)).then_some((op, sign, [left, right]))
    }

    fn of_arithmetic(&self, body: &Body, inst: Inst, view: View, block: Block) -> Option<Expr> {
        let (op, flags, [left, right]) = as_arithmetic(body, inst)?;
        if !view.passes_through(flags) {
            return None;
        }
        let ty = body[inst].ty;
        let (width, constant) = (ty.int_width()?, self.context.as_u64(right));
        let extended_part = |value: Value, bits: u32, sign: Sign| {
            let part = self.resize(self.of_use(body, value, block)?, sign, Type::int(bits));
            Some(self.extend(body, part, sign, ty, block))
        };
        let divided = |divisor: u64| Some(self.quotient(body, self.of_use(body, left, block)?, divisor));
        match (op, constant) {
            (BinaryOp::UDiv, Some(divisor @ 1..)) => divided(divisor),
            (BinaryOp::LShr, Some(amount)) if amount < width.into() => divided(1 << amount),
            (BinaryOp::And, Some(mask @ (0xff | 0xffff | 0xffff_ffff))) => {
                extended_part(left, mask.count_ones(), Sign::Unsigned)
            }
            (BinaryOp::AShr, Some(amount @ (16 | 24 | 32 | 48 | 56))) if amount < width.into() => {
                let (BinaryOp::Shl, _, [whole, same]) = as_arithmetic(body, left.as_inst()?)? else { return None };
                if same == right { extended_part(whole, width - amount as u32, Sign::Signed) } else { None }
            }
            (BinaryOp::Xor, _) if self.context.as_i64(right) == Some(-1) => {
                self.apply(body, BinaryOp::Sub, [right, left], view, block)
            }
            _ => self.apply(body, op, [left, right], view, block),
        }
    }

    /// A recurrence that does not wrap, and whose step the divisor divides, gives another, as in `out[i / 2]`.
    fn quotient(&self, body: &Body, dividend: Expr, divisor: u64) -> Expr {
        let divided = |expr| self.udiv(expr, self.constant_like(expr, divisor as i64));
        if let Kind::Recurrence(id) = self.kind(dividend)
            && let (Some(step), Ok(divisor)) = (self.constant_step(dividend, id), i64::try_from(divisor))
            && step % divisor == 0
            && self.cannot_wrap(body, dividend, Sign::Unsigned)
        {
            let [start] = self.first_operands(dividend);
            return self.recurrence(id, divided(start), self.constant_like(start, step / divisor));
        }
        divided(dividend)
    }

    fn apply(&self, body: &Body, op: BinaryOp, [left, right]: [Value; 2], view: View, block: Block) -> Option<Expr> {
        let operand = |value| self.viewed(body, value, view, block);
        match op {
            BinaryOp::Add => Some(self.add(operand(left)?, operand(right)?)),
            BinaryOp::Sub => Some(self.sub(operand(left)?, operand(right)?)),
            BinaryOp::Mul => Some(self.mul(operand(left)?, operand(right)?)),
            BinaryOp::Shl => {
                let factor = 1i64.checked_shl(self.context.as_u64(right)?.try_into().ok()?)?;
                Some(self.mul_constant(operand(left)?, factor))
            }
            _ => None,
        }
    }

    fn of_cast(&self, body: &Body, inst: Inst, op: CastOp, view: View, block: Block) -> Option<Expr> {
        let ([source], flags) = (body.first_operands(inst), body[inst].flags);
        let (sign, ty) = match view {
            View::Plain => (Sign::Signed, body[inst].ty),
            View::Extended(sign, ty) => (sign, ty),
        };
        let extended = |sign| self.viewed(body, source, View::Extended(sign, ty), block);
        match op {
            CastOp::ZExt if flags.contains(Flags::NNEG) => self.of_non_negative(body, source, ty, block),
            CastOp::ZExt => extended(Sign::Unsigned),
            CastOp::SExt if sign == Sign::Signed => extended(Sign::Signed),
            CastOp::Trunc if view.passes_through(flags) => {
                Some(self.resize(self.of_use(body, source, block)?, sign, ty))
            }
            CastOp::PtrToInt if view == View::Plain => {
                Some(self.resize(self.address(self.of_use(body, source, block)?)?, Sign::Unsigned, ty))
            }
            _ => None,
        }
    }

    /// Either extension is right. The signed one agrees with the neighbours of a C subscript, which may be negative.
    fn of_non_negative(&self, body: &Body, value: Value, ty: Type, block: Block) -> Option<Expr> {
        let signed = self.viewed(body, value, View::Extended(Sign::Signed, ty), block)?;
        let hides_recurrence = |expr| {
            matches!(self.kind(expr), Kind::Extend(_))
                && matches!(self.kind(self.first_operands::<1>(expr)[0]), Kind::Recurrence(_))
        };
        if self.any_part(signed, &hides_recurrence) {
            return self.viewed(body, value, View::Extended(Sign::Unsigned, ty), block);
        }
        Some(signed)
    }

    /// The bytes that a `getelementptr` adds.
    fn offset_of(&self, body: &Body, inst: Inst, block: Block) -> Option<Expr> {
        let Op::GetElementPtr { source } = body.op(inst) else { return None };
        if self.function(body).is_scalable(source) {
            return None;
        }
        let ty = Type::int(self.context.index_width(body[inst].ty));
        let mut terms = Operands::from_slice(&[self.constant(ty, 0)]);
        for step in self.context.steps(source, body.operands(inst)[1..].iter().copied()) {
            terms.push(match step {
                Step::Field { offset } => self.constant(ty, offset as i64),
                Step::Element { index, stride } => {
                    let index = match body.type_of(self.context, index).int_width() < ty.int_width() {
                        true => self.viewed(body, index, View::Extended(Sign::Signed, ty), block)?,
                        false => self.resize(self.of_use(body, index, block)?, Sign::Signed, ty),
                    };
                    self.mul_constant(index, stride as i64)
                }
            });
        }
        Some(self.sum(&terms))
    }

    fn of_phi(&self, body: &Body, phi: Inst, view: View, block: Block) -> Option<Expr> {
        let Some((id, start, next)) = self.start_and_next(body, phi) else {
            return self.of_join(body, phi, view, block);
        };
        let mut cycle = Cycle { evolution: self, body, phi, id, view, visits_left: MAX_CYCLE_VISITS };
        let step = cycle.distance_to(next);
        let start = || self.viewed(body, start, view, block).filter(|&start| self.is_invariant(start, id));
        if let Some(step) = step {
            let is_polynomial = self.is_invariant(step, id) || (1..MAX_DEGREE).contains(&self.degree(step, id));
            return if is_polynomial { Some(self.recurrence(id, start()?, step)) } else { None };
        }
        // The phi may follow another recurrence, one iteration behind it.
        let first_operand = |&inst: &Inst| match body.op(inst) {
            Op::Binary(BinaryOp::Add | BinaryOp::Or) | Op::Cast(_) | Op::GetElementPtr { .. } => {
                body.operands(inst)[0].as_inst()
            }
            _ => None,
        };
        let origin = std::iter::successors(next.as_inst(), first_operand).take(MAX_LAG_DEPTH).last()?;
        if origin == phi || body.op(origin) != Op::Phi || body.parent(origin) != Some(block) {
            return None;
        }
        let ahead = self.affine(self.viewed(body, next, view, self.shape(body, id)?.latch)?, id)?;
        let start = start()?;
        (self.add(start, ahead.step) == ahead.start).then(|| self.recurrence(id, start, ahead.step))
    }

    /// A phi whose inputs are all computed alike. One in a loop's exit stays, as the loop may yet be copied.
    fn of_join(&self, body: &Body, phi: Inst, view: View, block: Block) -> Option<Expr> {
        let is_plain = |(value, from): (Value, Block)| {
            self.knows(from) && !self.is_in_finished_loop(from, block) && !self.has_left_its_loop(body, value, block)
        };
        if self.loops.is_header(block) || body.operands(phi).len() > 8 || !body.incoming(phi).all(is_plain) {
            return None;
        }
        let mut inputs = body.incoming(phi).map(|(value, from)| self.viewed(body, value, view, from));
        let first = inputs.next()??;
        let is_ready = match self.scope(first) {
            Scope::From(_, defined) => defined != block && self.dominators.dominates(defined, block),
            scope => scope == Scope::Everywhere,
        };
        (is_ready && inputs.all(|input| input == Some(first))).then_some(first)
    }

    fn known_bits_of_value(&self, body: &Body, value: Value, ty: Type) -> KnownBits {
        let function = self.function(body);
        let mut facts = self.values.facts.borrow_mut();
        let facts = facts.get_or_insert_with(|| Facts::new(function));
        self.evaluate(body, facts, value, MAX_KNOWN_BITS_DEPTH);
        facts.of(function, value).unwrap_or(KnownBits::unknown(self.context.bit_size(ty) as u32))
    }

    fn evaluate(&self, body: &Body, facts: &mut Facts, value: Value, depth: u32) {
        let Some(inst) = value.as_inst().filter(|&inst| self.values.is_evaluated.get(inst).is_none()) else { return };
        self.values.is_evaluated.set(inst, ());
        let is_computed = matches!(body.op(inst), Op::Binary(_) | Op::Cast(_) | Op::Select | Op::Call(..) | Op::Phi);
        if is_computed && depth > 0 && body.operands(inst).len() <= 4 {
            body.operands(inst).iter().for_each(|&operand| self.evaluate(body, facts, operand, depth - 1));
        }
        facts.evaluate(self.function(body), inst);
    }
}

/// The search for the additions that lead from a phi to its next value.
struct Cycle<'a> {
    evolution: &'a ScalarEvolution<'a>,
    body: &'a Body,
    phi: Inst,
    id: Loop,
    view: View,
    visits_left: u32,
}

impl Cycle<'_> {
    /// `value - phi`, if only additions lie between them.
    fn distance_to(&mut self, value: Value) -> Option<Expr> {
        let Self { evolution, body, view, .. } = *self;
        let inst = value.as_inst()?;
        if inst == self.phi {
            let ty = if let View::Extended(_, ty) = view { ty } else { body[inst].ty };
            return Some(evolution.constant(Type::int(evolution.context.bit_size(ty) as u32), 0));
        }
        let block = evolution.home(body, inst).filter(|&block| evolution.loops.innermost(block) == Some(self.id))?;
        self.visits_left = self.visits_left.checked_sub(1)?;
        match body.op(inst) {
            Op::GetElementPtr { .. } => {
                Some(evolution.add(self.distance_to(body.operands(inst)[0])?, evolution.offset_of(body, inst, block)?))
            }
            Op::Phi if !evolution.loops.is_header(block) => {
                let mut distances = body.incoming(inst).map(|(input, _)| self.distance_to(input));
                let first = distances.next()??;
                distances.all(|distance| distance == Some(first)).then_some(first)
            }
            Op::ExtractValue if view == View::Plain => {
                let (op, _, operands) = evolution.as_checked(body, inst, 0)?;
                self.distance_through(op, operands, block)
            }
            _ => {
                let (op, _, operands) = as_arithmetic(body, inst).filter(|found| view.passes_through(found.1))?;
                self.distance_through(op, operands, block)
            }
        }
    }

    fn distance_through(&mut self, op: BinaryOp, [left, right]: [Value; 2], block: Block) -> Option<Expr> {
        let Self { evolution, body, view, .. } = *self;
        let id = self.id;
        let addend = |value: Value| {
            let expr = evolution.viewed(body, value, view, block)?;
            // An inclusive range in Rust adds the condition under which it goes on.
            let extension = value.as_inst().filter(|&inst| body.op(inst) == Op::Cast(CastOp::ZExt));
            let is_one = extension.is_some_and(|inst| evolution.is_true_on_backedge(body, id, body.operands(inst)[0]));
            Some(if is_one { evolution.constant_like(expr, 1) } else { expr })
        };
        match op {
            BinaryOp::Add => match self.distance_to(left) {
                Some(distance) => Some(evolution.add(distance, addend(right)?)),
                None => Some(evolution.add(self.distance_to(right)?, addend(left)?)),
            },
            BinaryOp::Sub => Some(evolution.sub(self.distance_to(left)?, addend(right)?)),
            _ => None,
        }
    }
}
