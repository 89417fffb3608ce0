//! Finds the one operation, or the two, that a bundle of scalars is computed by, and lines up their operands.
//!
//! Commutative operands are ordered as in look-ahead SLP (Porpodas, Rocha and Góes, 2018): by how well the instructions
//! a few levels further up would match.

use std::hash::BuildHasher;

use bezoar_ir::BinaryOp::*;
use bezoar_ir::{BinaryOp, Flags, Inst, Op, Type, Value};
use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::state::{Insts, Scalars, Vectoriser};
use crate::pass::vectorise::lanewise::Lanewise;

const LOOK_AHEAD: u32 = 2;
const SIGNATURE_DEPTH: u32 = 4;

/// The scores of two values in neighbouring lanes.
const CONSECUTIVE: u32 = 8;
const SAME: u32 = 6;
const CONSTANTS: u32 = 4;
const SAME_OPERATION: u32 = 3;
const RELATED: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The lane does the main operation, if need be with an identity as its second operand.
    Main,
    Alternate,
    /// The lane's value is its first operand. Floats have no identity that keeps every bit.
    Skipped,
}

pub struct Lane {
    pub role: Role,
    /// The instruction that the lane replaces.
    pub member: Option<Inst>,
    pub flags: Flags,
    pub operands: SmallVec<[Value; 3]>,
}

pub struct Bundle {
    pub main: Lanewise,
    pub alternate: Option<Lanewise>,
    pub lanes: SmallVec<[Lane; 4]>,
}

impl Bundle {
    pub fn members(&self) -> Insts {
        self.lanes.iter().filter_map(|lane| lane.member).collect()
    }

    pub fn operand(&self, index: usize) -> Scalars {
        self.lanes.iter().map(|lane| lane.operands[index]).collect()
    }

    /// The flags that all instructions in this role have.
    pub fn flags(&self, role: Role) -> Flags {
        let own = self.lanes.iter().filter(|lane| lane.role == role && lane.member.is_some());
        own.map(|lane| lane.flags).reduce(Flags::intersection).unwrap_or_default()
    }

    fn may_swap(&self, lane: usize) -> bool {
        match self.lanes[lane].role {
            Role::Main => self.main.is_commutative(),
            Role::Alternate => self.alternate.is_some_and(Lanewise::is_commutative),
            Role::Skipped => false,
        }
    }
}

/// What a value is computed from. Values of one shape are likely to make a vector, in the order of their offsets.
#[derive(Clone, Copy)]
pub struct Signature {
    pub shape: u64,
    pub offset: i64,
}

fn binary(op: BinaryOp) -> Lanewise {
    Lanewise::Op(Op::Binary(op))
}

/// The operation that a vector may alternate with this one.
fn counterpart(operation: Lanewise) -> Option<Lanewise> {
    let pairs = [[Add, Sub], [FAdd, FSub], [Shl, LShr], [And, Or]].map(|pair| pair.map(binary));
    pairs.into_iter().find(|pair| pair.contains(&operation)).map(|pair| pair[usize::from(pair[0] == operation)])
}

impl Vectoriser<'_, '_> {
    /// Pointers are only moved, so that alias analysis never loses sight of one. A `freeze` must not be done twice.
    pub fn operation_of(&self, value: Value) -> Option<(Inst, Lanewise)> {
        let inst = value.as_inst()?;
        let operation = Lanewise::of(self.context, self.body(), inst)?;
        let has_pointer =
            self.body()[inst].ty.is_pointer() || self.type_of(operation.operands(self.body(), inst)[0]).is_pointer();
        (!has_pointer && operation != Lanewise::Op(Op::Freeze)).then_some((inst, operation))
    }

    /// At least half of the lanes must be instructions that the bundle replaces.
    pub fn bundle(&self, scalars: &[Value]) -> Option<Bundle> {
        let mut leaders = SmallVec::<[(Inst, Lanewise); 4]>::new();
        for (inst, operation) in scalars.iter().filter_map(|&scalar| self.operation_of(scalar)) {
            if leaders.len() < leaders.inline_size() && leaders.iter().all(|leader| leader.1 != operation) {
                leaders.push((inst, operation));
            }
        }
        let mut bundles = leaders.iter().filter_map(|&(leader, main)| self.bundle_like(scalars, leader, main));
        let mut bundle = match leaders.len() {
            1 => bundles.next()?,
            _ => bundles.max_by_key(|bundle| {
                (bundle.members().len(), bundle.alternate.is_none(), self.fit(&bundle.operand(0)))
            })?,
        };
        self.order_operands(&mut bundle);
        Some(bundle)
    }

    fn bundle_like(&self, scalars: &[Value], leader: Inst, main: Lanewise) -> Option<Bundle> {
        let lane =
            |&scalar: &Value| self.own_lane(scalar, leader, main).or_else(|| self.padded_lane(scalar, leader, main));
        let lanes: SmallVec<[Lane; 4]> = scalars.iter().map(lane).collect::<Option<_>>()?;
        let has = |role| lanes.iter().any(|lane| lane.role == role);
        let members = lanes.iter().filter(|lane| lane.member.is_some()).count();
        let alternate = if has(Role::Alternate) { counterpart(main) } else { None };
        let is_possible = 2 * members >= lanes.len() && !(has(Role::Alternate) && has(Role::Skipped));
        is_possible.then_some(Bundle { main, alternate, lanes })
    }

    /// An instruction that does what `leader` does, or that can be written so.
    fn own_lane(&self, scalar: Value, leader: Inst, main: Lanewise) -> Option<Lane> {
        let (body, (inst, operation)) = (self.body(), self.operation_of(scalar)?);
        let (ty, flags) = (body[inst].ty, body[inst].flags);
        let (own, model) = (operation.operands(body, inst), main.operands(body, leader));
        let agrees = |index: usize| match main.is_scalar_operand(index) {
            true => own[index] == model[index],
            false => self.type_of(own[index]) == self.type_of(model[index]),
        };
        if body.parent(inst) != body.parent(leader) || own.len() != model.len() || !(0..own.len()).all(agrees) {
            return None;
        }
        let distance = || self.context.as_u64(own[1]).filter(|&distance| distance < self.context.bit_size(ty));
        let (role, flags, operands) = match operation {
            _ if operation == main => (Role::Main, flags, own.into()),
            Lanewise::Op(Op::ICmp(it)) if main == Lanewise::Op(Op::ICmp(it.swapped())) => {
                (Role::Main, flags, smallvec![own[1], own[0]])
            }
            Lanewise::Op(Op::FCmp(it)) if main == Lanewise::Op(Op::FCmp(it.swapped())) => {
                (Role::Main, flags, smallvec![own[1], own[0]])
            }
            Lanewise::Op(Op::Binary(Or)) if main == binary(Add) && flags.contains(Flags::DISJOINT) => {
                (Role::Main, Flags::NUW | Flags::NSW, own.into())
            }
            Lanewise::Op(Op::Binary(Shl)) if main == binary(Mul) => {
                (Role::Main, flags & Flags::NUW, smallvec![own[0], self.context.int(ty, 1 << distance()?).into()])
            }
            _ if counterpart(main) == Some(operation) => (Role::Alternate, flags, own.into()),
            _ => return None,
        };
        Some(Lane { role, member: Some(inst), flags, operands })
    }

    /// A lane in which the operation is missing.
    fn padded_lane(&self, scalar: Value, leader: Inst, main: Lanewise) -> Option<Lane> {
        let (body, ty) = (self.body(), self.body()[leader].ty);
        let is_available = |inst| {
            !body.op(inst).is_terminator() && (body.parent(inst) == body.parent(leader) || self.precedes(inst, leader))
        };
        if ty == Type::I1 || !scalar.as_inst().is_none_or(is_available) {
            return None;
        }
        let with = |identity| smallvec![scalar, self.context.int(ty, identity).into()];
        let (role, operands) = match main {
            Lanewise::Op(Op::Binary(Add | Sub | Or | Xor | Shl | LShr | AShr)) => (Role::Main, with(0)),
            Lanewise::Op(Op::Binary(Mul)) => (Role::Main, with(1)),
            Lanewise::Op(Op::Binary(And)) => (Role::Main, with(-1)),
            Lanewise::Op(Op::Binary(FAdd | FSub | FMul)) => {
                (Role::Skipped, smallvec![scalar, self.context.zero(ty).into()])
            }
            Lanewise::Op(Op::FNeg) => (Role::Skipped, smallvec![scalar]),
            _ => return None,
        };
        Some(Lane { role, member: None, flags: Flags::empty(), operands })
    }

    /// Starts from a lane that has no choice, and fits each of the others to its neighbour.
    fn order_operands(&self, bundle: &mut Bundle) {
        let count = bundle.lanes.len();
        let start = (0..count).find(|&lane| !bundle.may_swap(lane)).unwrap_or(0);
        let outwards =
            (start + 1..count).map(|lane| (lane, lane - 1)).chain((0..start).rev().map(|lane| (lane, lane + 1)));
        for (lane, neighbour) in outwards {
            if bundle.may_swap(lane) {
                let [own, other] = [lane, neighbour].map(|lane| &bundle.lanes[lane].operands);
                let score = |left: usize, right: usize| self.score(own[left], other[right], LOOK_AHEAD);
                if score(0, 1) + score(1, 0) > score(0, 0) + score(1, 1) {
                    bundle.lanes[lane].operands.swap(0, 1);
                }
            }
        }
    }

    fn fit(&self, scalars: &[Value]) -> u32 {
        scalars.windows(2).map(|pair| self.score(pair[0], pair[1], LOOK_AHEAD)).sum()
    }

    /// How well two values would go in neighbouring lanes.
    fn score(&self, first: Value, second: Value, depth: u32) -> u32 {
        let body = self.body();
        let (Some(left), Some(right)) = (first.as_inst(), second.as_inst()) else {
            return match [first, second].map(|value| (value.as_constant().is_some(), value.as_inst().is_some())) {
                _ if first == second => SAME,
                [(true, _), (true, _)] => CONSTANTS,
                [(_, false), (_, false)] => RELATED,
                _ => 0,
            };
        };
        match (body.op(left), body.op(right)) {
            _ if left == right => SAME,
            _ if body.parent(left) != body.parent(right) || body[left].ty != body[right].ty => 0,
            (Op::Load(_), Op::Load(_)) => match self.access(left).zip(self.access(right)) {
                Some((left, right)) if left.end() == right.address || right.end() == left.address => CONSECUTIVE,
                Some((left, right)) if left.address.origin == right.address.origin => SAME_OPERATION,
                _ => 1,
            },
            (Op::ExtractElement, Op::ExtractElement) if body.operands(left)[0] == body.operands(right)[0] => {
                CONSECUTIVE
            }
            (Op::Phi, Op::Phi) => SAME_OPERATION,
            _ => self.score_operations(first, second, depth).unwrap_or(0),
        }
    }

    fn score_operations(&self, first: Value, second: Value, depth: u32) -> Option<u32> {
        let ((left, own), (right, other)) = (self.operation_of(first)?, self.operation_of(second)?);
        if own != other && counterpart(own) != Some(other) {
            return None;
        }
        let base = if own == other { SAME_OPERATION } else { RELATED };
        if depth == 0 || !self.spend(1) {
            return Some(base);
        }
        let (left, right) = (own.operands(self.body(), left), other.operands(self.body(), right));
        let score = |own: usize, other: usize| self.score(left[own], right[other], depth - 1);
        let straight = (0..left.len().min(2)).map(|index| score(index, index)).sum::<u32>();
        let crossed = if own.is_commutative() || other.is_commutative() { score(0, 1) + score(1, 0) } else { 0 };
        Some(base + straight.max(crossed))
    }

    /// A quick test that spares most seeds a graph: a vector of them must be more than its insertions.
    pub fn is_promising(&self, scalars: &[Value]) -> bool {
        if !self.spend(scalars.len()) {
            return false;
        }
        let alike = scalars.windows(2).filter(|pair| self.score(pair[0], pair[1], 0) >= RELATED).count();
        let all = |test: fn(&Self, Value) -> bool| scalars.iter().all(|&scalar| test(self, scalar));
        match scalars.len() {
            2 if self.type_of(scalars[0]).is_float() => {
                alike == 1 || all(|slp, scalar| slp.operation_of(scalar).is_some())
            }
            2 => alike == 1 && all(|_, scalar| scalar.as_inst().is_some()),
            // One odd lane spoils two pairs.
            lanes => 2 * (alike + 1) >= lanes,
        }
    }

    pub fn signature(&self, value: Value) -> Signature {
        self.signature_to(value, SIGNATURE_DEPTH)
    }

    fn signature_to(&self, value: Value, depth: u32) -> Signature {
        let plain = Signature { shape: 0, offset: 0 };
        let Some(inst) = value.as_inst() else { return plain };
        if let Some(load) = self.access(inst) {
            return Signature { shape: FxBuildHasher.hash_one(load.address.origin), offset: load.address.offset };
        } else if let (Op::ExtractElement, &[vector, index]) = (self.body().op(inst), self.body().operands(inst)) {
            let offset = self.context.as_i64(index).unwrap_or(0);
            return Signature { shape: FxBuildHasher.hash_one(vector), offset };
        } else if depth == 0 || !self.spend(1) {
            return plain;
        }
        let Some((_, operation)) = self.operation_of(value) else { return plain };
        let parts = operation.operands(self.body(), inst).iter().map(|&operand| self.signature_to(operand, depth - 1));
        let sum = parts.fold(plain, |sum, part| Signature {
            shape: sum.shape.wrapping_add(part.shape),
            offset: sum.offset.wrapping_add(part.offset),
        });
        let is_sum = [binary(Sub), binary(FSub)].contains(&operation);
        let family = if is_sum { counterpart(operation) } else { Some(operation) };
        Signature { shape: FxBuildHasher.hash_one((family, sum.shape)), ..sum }
    }

    /// Sorts items into classes of one shape, in the order of their first members. Each is in the order of its offsets.
    pub fn classes<T: Copy>(&self, items: &[T], value_of: impl Fn(T) -> Value) -> Vec<Vec<T>> {
        let mut classes = Vec::<(u64, Vec<(i64, T)>)>::new();
        for &item in items {
            let Signature { shape, offset } = self.signature(value_of(item));
            match classes.iter_mut().find(|class| class.0 == shape) {
                Some(class) => class.1.push((offset, item)),
                None => classes.push((shape, vec![(offset, item)])),
            }
        }
        classes.iter_mut().for_each(|class| class.1.sort_by_key(|member| member.0));
        classes.into_iter().map(|class| class.1.into_iter().map(|member| member.1).collect()).collect()
    }
}
