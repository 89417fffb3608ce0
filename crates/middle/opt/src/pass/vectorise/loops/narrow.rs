//! Computes integers in narrower lanes, where their ranges or the bits that are demanded of them allow.
//!
//! The narrow form of a value, once extended, agrees with it in all the low bits that are demanded. A value is widened
//! as late as possible, and truncated no sooner than the program does, so that no cast is added only to be undone.

use bezoar_ir::*;
use bezoar_target::CostModel;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{Operands, Phase, Plan, Recipe};
use crate::analysis::known_bits::KnownBits;
use crate::pass::vectorise::lanewise::Lanewise;

/// `None` if nothing gets narrower.
pub fn narrowed<'a>(plan: &Plan<'a>, costs: &CostModel<'_>) -> Option<Plan<'a>> {
    let live = plan.live();
    let (ranges, kept) = (ranges(plan, &live), fused_products(plan, costs, &live));
    let (demanded, forms) = (FxHashMap::default(), FxHashMap::default());
    let mut narrower = Narrower { plan: plan.clone(), costs, ranges, kept, demanded, forms, is_changed: false };
    narrower.find_demands(&live);
    let (phis, others): (Vec<Inst>, Vec<Inst>) = live.into_iter().partition(|&inst| plan.next(inst).is_some());
    others
        .into_iter()
        .chain(phis)
        .filter(|&inst| plan.phase(inst) == Phase::Loop)
        .for_each(|inst| narrower.rewrite(inst));
    narrower.is_changed.then_some(narrower.plan)
}

fn ranges(plan: &Plan<'_>, live: &[Inst]) -> FxHashMap<Value, KnownBits> {
    let mut ranges = plan.ranges.clone();
    for &inst in live.iter().filter(|&&inst| *plan.recipe(inst) == Recipe::Plain) {
        let (data, operands) = (plan.body[inst], plan.operands(inst));
        let Some(width) = data.ty.int_width().filter(|&width| width <= 64) else { continue };
        let operand = |index: usize| range_of(plan, &ranges, *operands.get(index)?);
        let known = match (plan.operation(inst), operand(0), operand(1)) {
            (Lanewise::Op(Op::Binary(op)), Some(left), Some(right)) => KnownBits::binary(op, data.flags, &left, &right),
            (Lanewise::Op(Op::Cast(op)), Some(source), _) if op != CastOp::BitCast => {
                source.cast(op, data.flags, width)
            }
            (Lanewise::Op(Op::Select), _, Some(first)) if let Some(second) = operand(2) => first.union(&second),
            (Lanewise::Intrinsic(intrinsic), Some(first), second) if first.width == width => {
                KnownBits::intrinsic(intrinsic, &first, &second.filter(|it| it.width == width).unwrap_or(first))
            }
            _ => continue,
        };
        ranges.insert(inst.into(), known);
    }
    ranges
}

fn range_of(plan: &Plan<'_>, ranges: &FxHashMap<Value, KnownBits>, value: Value) -> Option<KnownBits> {
    let width = plan.type_of(value).int_width().filter(|&width| width <= 64)?;
    let constant = plan.context.as_i64(value).map(|number| KnownBits::constant(width, number as u64));
    Some(constant.or_else(|| ranges.get(&value).copied()).unwrap_or(KnownBits::unknown(width)))
}

/// The products that the target multiplies and sums in one step, as long as they stay wide.
fn fused_products(plan: &Plan<'_>, costs: &CostModel<'_>, live: &[Inst]) -> FxHashSet<Inst> {
    let addend = |&phi: &Inst| {
        let [_, addend] = plan.made_by(plan.next(phi)?, Op::Binary(BinaryOp::Add))?;
        plan.made_by::<2>(addend, Op::Binary(BinaryOp::Mul))?;
        costs.accumulation(&plan.body, addend, (costs.vector_bits() / 16).max(2)).and(addend.as_inst())
    };
    live.iter().filter_map(addend).collect()
}

fn unsigned_bits(range: &KnownBits) -> u32 {
    u64::BITS - range.umax.leading_zeros()
}

fn signed_bits(range: &KnownBits) -> u32 {
    let bits = |number: i64| 1 + u64::BITS - (number ^ number >> 63).leading_zeros();
    bits(range.smin).max(bits(range.smax))
}

fn needed_bits(range: &KnownBits) -> u32 {
    if range.smin >= 0 { unsigned_bits(range) } else { signed_bits(range) }
}

fn lane_width(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

/// How an instruction's result depends on the bits of its operands.
#[derive(Clone, Copy)]
enum Class {
    /// Its low bits follow from theirs. A shift needs lanes that are wider than its distance.
    Modular {
        least: u32,
    },
    ShiftRight(u32),
    Resize,
    /// It gives the same number in any type that holds its operands.
    Exact {
        is_signed: bool,
    },
    Opaque,
}

#[derive(Clone, Copy)]
struct Form {
    value: Value,
    is_signed: bool,
}

struct Narrower<'a, 'c> {
    plan: Plan<'a>,
    costs: &'c CostModel<'c>,
    ranges: FxHashMap<Value, KnownBits>,
    kept: FxHashSet<Inst>,
    /// How many of a value's low bits matter.
    demanded: FxHashMap<Value, u32>,
    forms: FxHashMap<Value, Form>,
    is_changed: bool,
}

impl Narrower<'_, '_> {
    fn width(&self, value: Value) -> u32 {
        self.plan.type_of(value).int_width().unwrap_or(0)
    }

    fn range(&self, value: Value) -> KnownBits {
        range_of(&self.plan, &self.ranges, value).expect("a narrowed value is an integer")
    }

    fn class(&self, inst: Inst) -> Class {
        use BinaryOp::*;
        let (plan, operands) = (&self.plan, self.plan.operands(inst));
        let is_lane = |value: Value| matches!(self.width(value), 8 | 16 | 32 | 64);
        if *plan.recipe(inst) != Recipe::Plain || plan.phase(inst) != Phase::Loop || self.kept.contains(&inst) {
            return Class::Opaque;
        }
        let amount = operands.get(1).and_then(|&second| plan.context.as_i64(second)).filter(|&number| number > 0);
        let distance = amount.filter(|&amount| amount < self.width(inst.into()).into()).map(|amount| amount as u32);
        match plan.operation(inst) {
            Lanewise::Op(Op::ICmp(predicate)) if is_lane(operands[0]) => {
                Class::Exact { is_signed: predicate.is_signed() || predicate.is_equality() }
            }
            Lanewise::Op(Op::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp))) if is_lane(operands[0]) => {
                Class::Exact { is_signed: op == CastOp::SiToFp }
            }
            _ if !is_lane(inst.into()) => Class::Opaque,
            Lanewise::Op(Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Select) => Class::Modular { least: 0 },
            Lanewise::Op(Op::Binary(Shl)) if let Some(distance) = distance => Class::Modular { least: distance + 1 },
            Lanewise::Op(Op::Binary(LShr | AShr)) if let Some(distance) = distance => Class::ShiftRight(distance),
            Lanewise::Op(Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) if self.width(operands[0]) <= 64 => {
                Class::Resize
            }
            Lanewise::Op(Op::Binary(op)) if op.is_division() && amount.is_some() => {
                Class::Exact { is_signed: matches!(op, SDiv | SRem) }
            }
            Lanewise::Intrinsic(Intrinsic::Smin | Intrinsic::Smax | Intrinsic::Abs) => Class::Exact { is_signed: true },
            Lanewise::Intrinsic(Intrinsic::Umin | Intrinsic::Umax | Intrinsic::UsubSat) => {
                Class::Exact { is_signed: false }
            }
            _ => Class::Opaque,
        }
    }

    fn find_demands(&mut self, live: &[Inst]) {
        self.demanded.extend(live.iter().filter_map(|&inst| self.plan.next(inst)).map(|next| (next, u64::BITS)));
        for &inst in live.iter().rev() {
            let (own, operands) = (self.demanded.get(&inst.into()).copied().unwrap_or(0), self.plan.operands(inst));
            let own = own.min(self.width(inst.into()));
            let bits = match self.class(inst) {
                _ if let Some([_, mask]) = self.plan.made_by(inst.into(), Op::Binary(BinaryOp::And))
                    && let (Class::Modular { .. }, Some(mask)) = (self.class(inst), self.plan.context.as_u64(mask)) =>
                {
                    own.min(u64::BITS - mask.leading_zeros())
                }
                Class::Modular { .. } | Class::Resize => own,
                Class::ShiftRight(distance) => own + distance,
                Class::Exact { .. } | Class::Opaque => u64::BITS,
            };
            for &operand in operands {
                let demanded = self.demanded.entry(operand).or_default();
                *demanded = bits.max(*demanded).max(1);
            }
        }
    }

    fn rewrite(&mut self, inst: Inst) {
        let operands = Operands::from_slice(self.plan.operands(inst));
        let demanded = self.demanded.get(&inst.into()).map_or(0, |&bits| bits.min(self.width(inst.into())));
        self.plan.move_to(inst);
        let form = match self.class(inst) {
            Class::Modular { least } => {
                let bits = demanded.min(needed_bits(&self.range(inst.into()))).max(least);
                self.rebuild(inst, self.plan.operation(inst), bits, demanded)
            }
            Class::ShiftRight(distance) => self.shift_right(inst, distance, demanded),
            Class::Resize => self.resized(inst, operands[0]),
            Class::Exact { is_signed } => self.exact(inst, is_signed),
            Class::Opaque => {
                let whole: Operands = operands.iter().map(|&operand| self.at(operand, self.width(operand))).collect();
                return self.plan.set_operands(inst, &whole);
            }
        };
        self.forms.insert(inst.into(), form);
    }

    fn shift_right(&mut self, inst: Inst, distance: u32, demanded: u32) -> Form {
        let source = self.range(self.plan.operands(inst)[0]);
        let (op, exact) = match self.plan.body.op(inst) {
            Op::Binary(BinaryOp::AShr)
                if source.smin < 0 && demanded + distance > source.width.min(signed_bits(&source)) =>
            {
                (BinaryOp::AShr, signed_bits(&source))
            }
            Op::Binary(BinaryOp::AShr) if source.smin < 0 => (BinaryOp::LShr, demanded + distance),
            _ => (BinaryOp::LShr, unsigned_bits(&source)),
        };
        self.rebuild(inst, Lanewise::Op(Op::Binary(op)), exact.min(demanded + distance).max(distance + 1), demanded)
    }

    fn resized(&mut self, inst: Inst, source: Value) -> Form {
        let (from, to, form) = (self.width(source), self.width(inst.into()), self.form(source));
        let is_signed = self.plan.body.op(inst) == Op::Cast(CastOp::SExt);
        let is_narrower = self.width(form.value) < from.min(to);
        if is_narrower && (to < from || is_signed || !form.is_signed) {
            return form;
        }
        Form { value: self.at(source, from.min(to)), is_signed }
    }

    fn exact(&mut self, inst: Inst, is_signed: bool) -> Form {
        let (operation, whole) = (self.plan.operation(inst), self.width(self.plan.operands(inst)[0]));
        let numbers = self.plan.operands(inst).iter().filter(|&&operand| self.width(operand) == whole);
        let range =
            numbers.map(|&operand| self.range(operand)).reduce(|all, next| all.union(&next)).expect("it has operands");
        let (operation, bits) = match operation {
            Lanewise::Op(Op::Cast(_)) if (is_signed || range.smin >= 0) && signed_bits(&range) <= 32 => {
                (Lanewise::Op(Op::Cast(CastOp::SiToFp)), 32)
            }
            Lanewise::Op(Op::Cast(_)) => (operation, whole),
            _ if !is_signed => (operation, unsigned_bits(&range)),
            _ => {
                let unsigned_width = self.chosen_width(inst, unsigned_bits(&range), whole);
                let is_division = matches!(operation, Lanewise::Op(Op::Binary(_)));
                match unsigned_twin(operation) {
                    Some(twin) if range.smin >= 0 && (is_division || signed_bits(&range) > unsigned_width) => {
                        (twin, unsigned_bits(&range))
                    }
                    _ => (operation, signed_bits(&range)),
                }
            }
        };
        self.rebuild(inst, operation, bits, whole)
    }

    /// The operands that have the type which an instruction works in.
    fn numbers(&self, inst: Inst) -> std::ops::Range<usize> {
        match self.plan.operation(inst) {
            Lanewise::Op(Op::Select) => 1..3,
            Lanewise::Intrinsic(Intrinsic::Abs) => 0..1,
            _ => 0..self.plan.operands(inst).len(),
        }
    }

    /// At least `bits`, and as wide as the operands come.
    fn chosen_width(&self, inst: Inst, bits: u32, demanded: u32) -> u32 {
        let operands = self.plan.operands(inst);
        let natural = |&operand: &Value| match self.form(operand).value {
            value if self.plan.is_invariant(value) || self.plan.as_induction(value).is_some() => 0,
            mask if self.width(mask) == 1 => self.costs.mask_width(&self.plan.body, mask).min(lane_width(demanded)),
            value => self.width(value),
        };
        operands
            .iter()
            .map(natural)
            .fold(lane_width(bits), u32::max)
            .min(self.width(operands[self.numbers(inst).start]))
    }

    fn rebuild(&mut self, inst: Inst, operation: Lanewise, bits: u32, demanded: u32) -> Form {
        let (numbers, width) = (self.numbers(inst), self.chosen_width(inst, bits, demanded));
        let mut operands = Operands::from_slice(self.plan.operands(inst));
        let (whole, data) = (self.width(operands[numbers.start]), self.plan.body[inst]);
        for (index, operand) in operands.iter_mut().enumerate() {
            *operand = self.at(*operand, if numbers.contains(&index) { width } else { self.width(*operand) });
        }
        if operation == Lanewise::Intrinsic(Intrinsic::Abs) {
            operands[1] = Constant::FALSE.into();
        }
        self.is_changed |= width < whole;
        let is_same = width == whole && demanded == whole && operation == self.plan.operation(inst);
        let is_number = self.width(inst.into()) == whole;
        let ty = if is_number { Type::int(width) } else { data.ty };
        let value = self.plan.plain(operation, if is_same { data.flags } else { Flags::empty() }, ty, &operands);
        Form { value, is_signed: is_number && self.range(inst.into()).smin < 0 }
    }

    fn form(&self, value: Value) -> Form {
        self.forms.get(&value).copied().unwrap_or(Form { value, is_signed: false })
    }

    /// A value in lanes of `width` bits. Any other than an integer has the width zero.
    fn at(&mut self, value: Value, width: u32) -> Value {
        let form = self.form(value);
        if width == 0 { form.value } else { self.plan.resize(form.value, Type::int(width), form.is_signed) }
    }
}

/// What does the same as a signed operation, to numbers that are not negative.
fn unsigned_twin(operation: Lanewise) -> Option<Lanewise> {
    Some(match operation {
        Lanewise::Op(Op::ICmp(predicate)) => Lanewise::Op(Op::ICmp(predicate.unsigned())),
        Lanewise::Op(Op::Binary(BinaryOp::SDiv)) => Lanewise::Op(Op::Binary(BinaryOp::UDiv)),
        Lanewise::Op(Op::Binary(BinaryOp::SRem)) => Lanewise::Op(Op::Binary(BinaryOp::URem)),
        Lanewise::Intrinsic(Intrinsic::Smin) => Lanewise::Intrinsic(Intrinsic::Umin),
        Lanewise::Intrinsic(Intrinsic::Smax) => Lanewise::Intrinsic(Intrinsic::Umax),
        _ => return None,
    })
}
