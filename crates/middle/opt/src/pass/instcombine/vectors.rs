//! Folds that move the lanes of vectors, or change their type. What works lane by lane is in the rules.
//!
//! Two shuffles are merged only where that cannot make a costlier one, since only the back end knows the costs.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::Combiner;
use crate::pass::vectorise::reduction::ReductionKind;

/// The most lanes of a vector that is looked at, and so the most insertions that are looked through.
const MAX_LANES: u64 = 64;

/// For each lane of a result, a vector and the index of a lane in it, or nothing for poison.
type Picks = SmallVec<[Option<(Value, u64)>; 16]>;

impl Combiner<'_> {
    fn lane_count(&self, vector: Value) -> Option<u64> {
        let ty = self.context.as_vector(self.function().type_of(vector))?;
        (!ty.scalable && u64::from(ty.lanes) <= MAX_LANES).then_some(ty.lanes.into())
    }

    fn is_poison(&self, value: Value) -> bool {
        value.as_constant().is_some_and(|constant| self.context.constant_kind(constant) == ConstantKind::Poison)
    }

    /// Where the lanes of `value` come from, if it is a shuffle.
    fn picks(&self, value: Value) -> Option<Picks> {
        let [first, second, mask] = self.operands_of(value, Op::ShuffleVector)?;
        let count = self.lane_count(first)?;
        let pick = |lane| {
            let index = self.context.as_u64(self.context.element(mask.as_constant()?, lane)?)?;
            let source = if index < count { first } else { second };
            (!self.is_poison(source)).then_some((source, index % count))
        };
        Some((0..self.lane_count(value)?).map(pick).collect())
    }

    /// The operands of a shuffle that makes these picks, if they are from at most two vectors of one type.
    fn shuffle_operands(&self, picks: &Picks) -> Option<[Value; 3]> {
        let (context, mut sources) = (self.context, picks.iter().flatten().map(|pick| pick.0));
        let first = sources.next()?;
        let (ty, count) = (self.function().type_of(first), self.lane_count(first)?);
        let second = sources.find(|&source| source != first).unwrap_or(context.poison(ty).into());
        if self.function().type_of(second) != ty || sources.any(|source| source != first && source != second) {
            return None;
        }
        let index =
            |(source, index)| context.int(Type::I32, if source == first { index } else { count + index } as i64);
        let indices: Vec<_> = picks.iter().map(|pick| pick.map_or(context.poison(Type::I32), index)).collect();
        Some([first, second, context.aggregate(context.vector_type(Type::I32, picks.len() as u32), &indices).into()])
    }

    /// The vector of type `ty` that has these picks: one that exists, or a new shuffle.
    fn picked(&mut self, ty: Type, picks: &Picks) -> Option<Value> {
        let Some(&(first, _)) = picks.iter().flatten().next() else { return Some(self.context.poison(ty).into()) };
        if is_prefix(picks) && self.function().type_of(first) == ty {
            return Some(self.share(first));
        }
        let operands = self.shuffle_operands(picks)?;
        self.may_build().then(|| self.make(Op::ShuffleVector, ty, &operands))
    }

    pub(super) fn shuffle_vector(&mut self, inst: Inst) -> Option<Value> {
        let (ty, picks) = (self.body[inst].ty, self.picks(inst.into())?);
        let [first, second] = self.body.first_operands(inst);
        for source in [first, second] {
            let Some(inner) = self.picks(source) else { continue };
            let through =
                |(vector, index)| if vector == source { inner[index as usize] } else { Some((vector, index)) };
            let merged: Picks = picks.iter().map(|pick| pick.and_then(through)).collect();
            let only_resizes = is_prefix(&inner) || (is_prefix(&picks) && self.has_one_use(source));
            if (only_resizes || is_prefix(&merged) || is_splat(&merged))
                && merged != picks
                && let Some(simpler) = self.picked(ty, &merged)
            {
                return Some(simpler);
            }
        }
        let is_needed = |source| self.is_poison(source) || picks.iter().flatten().any(|pick| pick.0 == source);
        let is_identity = is_prefix(&picks) && self.function().type_of(first) == ty;
        if is_identity || first == second || !is_needed(first) || !is_needed(second) {
            return self.picked(ty, &picks);
        }
        None
    }

    pub(super) fn extract_element(&mut self, inst: Inst) -> Option<Value> {
        let [start, index] = self.body.first_operands(inst);
        let (mut vector, mut lane) = (start, self.context.as_u64(index)?);
        for _ in 0..MAX_LANES {
            if let Some([rest, element, position]) = self.operands_of(vector, Op::InsertElement)
                && let Some(position) = self.context.as_u64(position)
            {
                if position == lane {
                    return Some(self.share(element));
                }
                vector = rest;
            } else if let Some(pick) = self.picks(vector).and_then(|picks| *picks.get(lane as usize)?) {
                (vector, lane) = pick;
            } else {
                break;
            }
        }
        let operands = [vector, self.context.int(Type::I64, lane as i64).into()];
        (vector != start && self.may_build()).then(|| self.make(Op::ExtractElement, self.body[inst].ty, &operands))
    }

    /// A row of insertions that is a splat or a shuffle. It is looked at when it reaches either end of the vector.
    pub(super) fn insert_element(&mut self, inst: Inst) -> Option<Value> {
        let (ty, count) = (self.body[inst].ty, self.lane_count(inst.into())?);
        let [_, last, index] = self.body.first_operands(inst);
        if count == 1 || ![0, count - 1].contains(&self.context.as_u64(index)?) || !self.may_build() {
            return None;
        }
        let (base, lanes) = self.inserted_lanes(inst, count);
        let is_complete = lanes.iter().all(Option::is_some);
        if lanes.iter().all(|&lane| lane == Some(last)) {
            return Some(self.splat(ty, last));
        } else if is_complete
            && (!self.is_poison(base) || lanes.iter().flatten().any(|lane| lane.as_constant().is_some()))
        {
            return Some(self.vector_of(ty, &lanes));
        } else if !is_complete && base.as_constant().is_some() {
            return None; // the row may have only begun
        }
        let pick = |(index, lane): (u64, &Option<Value>)| {
            let Some(lane) = *lane else { return Some(Some((base, index))) };
            let [source, position] = self.operands_of(lane, Op::ExtractElement)?;
            let position = self.context.as_u64(position)?;
            (position < self.lane_count(source)?).then_some(Some((source, position)))
        };
        let picks = (0..).zip(&lanes).map(pick).collect::<Option<Picks>>()?;
        self.picked(ty, &picks)
    }

    /// The vector that a row of insertions starts from, and what each of its lanes is replaced by.
    fn inserted_lanes(&self, last: Inst, count: u64) -> (Value, Vec<Option<Value>>) {
        let (mut vector, mut lanes) = (Value::from(last), vec![None; count as usize]);
        for _ in 0..count {
            let Some([rest, lane, index]) = self.operands_of(vector, Op::InsertElement) else { break };
            let Some(own) = self.context.as_u64(index).and_then(|index| lanes.get_mut(index as usize)) else { break };
            own.get_or_insert(lane);
            vector = rest;
        }
        (vector, lanes)
    }

    /// Inserts the lanes that vary into a constant that has the others. The insertions are not simplified again.
    fn vector_of(&mut self, ty: Type, lanes: &[Option<Value>]) -> Value {
        let context = self.context;
        let constant = |index: usize| lanes.get(index).and_then(|&lane| lane?.as_constant());
        let fixed: Vec<_> = (0..context.element_count(ty) as usize)
            .map(|index| constant(index).unwrap_or(context.poison(context.lane_type(ty))))
            .collect();
        let varying =
            (0..).zip(lanes).filter_map(|(index, lane)| Some((index, lane.filter(|it| it.as_constant().is_none())?)));
        varying.fold(context.aggregate(ty, &fixed).into(), |vector, (index, lane)| {
            let operands = [vector, self.share(lane), context.int(Type::I64, index).into()];
            self.insert(self.cursor, Op::InsertElement, ty, &operands).into()
        })
    }

    fn splat(&mut self, ty: Type, lane: Value) -> Value {
        let mask = self.context.zero(self.context.with_lane_type(ty, Type::I32));
        let operands = [self.vector_of(ty, &[Some(lane)]), self.context.poison(ty).into(), mask.into()];
        self.build(Op::ShuffleVector, Flags::empty(), ty, &operands)
    }

    /// The scalar that a vector has in every lane.
    fn splatted(&self, vector: Value) -> Option<Value> {
        if let Some(constant) = vector.as_constant() {
            let is_uniform =
                matches!(self.context.constant_kind(constant), ConstantKind::Splat(_) | ConstantKind::Zero);
            return if is_uniform { self.context.element(constant, 0).map(Value::from) } else { None };
        }
        let [first, _, mask] = self.operands_of(vector, Op::ShuffleVector)?;
        let [_, scalar, index] = self.operands_of(first, Op::InsertElement)?;
        (self.context.is_zero(mask) && self.context.is_zero(index)).then_some(scalar)
    }

    /// Does arithmetic on splats once, on their scalars.
    pub(super) fn of_splats(&mut self, inst: Inst) -> Option<Value> {
        let InstData { op, ty, flags, .. } = self.body[inst];
        if !ty.is_composite() || !matches!(op, Op::Binary(_) | Op::Cast(_) | Op::FNeg) || !self.may_build() {
            return None;
        }
        let (lane, operands) = (self.context.lane_type(ty), self.body.operands(inst));
        let keeps_lanes = self.lane_count(inst.into())? == self.lane_count(operands[0])?;
        if !keeps_lanes || lane == Type::I1 || !operands.iter().any(|&operand| self.has_one_use(operand)) {
            return None;
        }
        let scalars: SmallVec<[Value; 2]> = operands.iter().map(|&it| self.splatted(it)).collect::<Option<_>>()?;
        scalars.iter().for_each(|&scalar| _ = self.share(scalar));
        let scalar = self.build(op, flags, lane, &scalars);
        let splat = self.splat(ty, scalar);
        self.release(scalar);
        Some(splat)
    }

    /// Combines two vectors of integers before they are reduced, as after unrolling a loop that reduces each row.
    pub(super) fn joined_reductions(&mut self, inst: Inst) -> Option<Value> {
        let (op, ty) = (self.body.op(inst), self.body[inst].ty);
        let (Op::Binary(_), &[left, right]) = (op, self.body.operands(inst)) else { return None };
        let is_call = |value: Value| value.as_inst().is_some_and(|own| matches!(self.body.op(own), Op::Call(..)));
        if !ty.is_int() || !(is_call(left) || is_call(right)) || !self.may_build() {
            return None;
        }
        let intrinsic = ReductionKind::of(self.context, self.body, inst)?.intrinsic();
        let own = |value: Value| {
            value.as_inst().filter(|&it| self.uses[it] == 1 && self.body.parent(it) == self.body.parent(inst))
        };
        let reduced = |value| {
            own(value)
                .filter(|&it| self.function().intrinsic(it) == Some(intrinsic))
                .map(|it| self.body.operands(it)[1])
        };
        let with_start = |value: Value| {
            let [first, second] = self.operands_of(own(value)?.into(), op)?;
            [[first, second], [second, first]]
                .into_iter()
                .find_map(|[total, start]| Some((reduced(total)?, Some(start))))
        };
        let (first, (second, start)) = [[left, right], [right, left]].into_iter().find_map(|[first, second]| {
            Some((reduced(first)?, reduced(second).map(|vector| (vector, None)).or_else(|| with_start(second))?))
        })?;
        let vector_type = self.function().type_of(first);
        if vector_type != self.function().type_of(second) {
            return None;
        }
        let joined = self.make(op, vector_type, &[first, second]);
        let total = self.call(intrinsic, ty, &[joined]);
        let Some(start) = start else { return Some(total) };
        let start = self.share(start);
        Some(self.build(op, Flags::empty(), ty, &[total, start]))
    }

    /// Joins bitcasts, and does logic on the masks of comparisons before they are widened to lanes.
    pub(super) fn through_bitcasts(&mut self, inst: Inst) -> Option<Value> {
        let (op, ty) = (self.body.op(inst), self.body[inst].ty);
        match (op, self.body.operands(inst)) {
            (Op::Cast(CastOp::BitCast), &[value]) => {
                let [original] = self.operands_of(value, op)?;
                if self.function().type_of(original) == ty {
                    return Some(self.share(original));
                }
                self.may_build().then(|| self.make(op, ty, &[original]))
            }
            (Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), &[left, right]) if ty.is_composite() => {
                let (lanes, left) = self.widened_mask(left)?;
                let mask_type = self.function().type_of(left);
                let right = match self.widened_mask(right) {
                    Some((other, right)) if other == lanes => right,
                    _ if right == self.context.int(ty, -1).into() => self.context.int(mask_type, -1).into(),
                    _ => return None,
                };
                self.may_build().then(|| {
                    let mask = self.make(op, mask_type, &[left, right]);
                    let widened = self.build(Op::Cast(CastOp::SExt), Flags::empty(), lanes, &[mask]);
                    self.build(Op::Cast(CastOp::BitCast), Flags::empty(), ty, &[widened])
                })
            }
            _ => None,
        }
    }

    /// If `value` has the bits of a mask that was extended by its sign: the extended type, and the mask.
    fn widened_mask(&self, value: Value) -> Option<(Type, Value)> {
        let extended = self.operands_of(value, Op::Cast(CastOp::BitCast)).map_or(value, |[original]| original);
        let [mask] = self.operands_of(extended, Op::Cast(CastOp::SExt))?;
        let lane = self.context.as_vector(self.function().type_of(mask))?.element;
        (lane == Type::I1).then(|| (self.function().type_of(extended), mask))
    }

    /// Freezes a mask before it is widened, so that its lanes are still seen to be 0 or -1.
    pub(super) fn frozen_mask(&mut self, value: Value) -> Option<Value> {
        let (lanes, mask) = self.widened_mask(value)?;
        (self.may_build() && lanes == self.function().type_of(value)).then(|| {
            let frozen = self.make(Op::Freeze, self.function().type_of(mask), &[mask]);
            self.build(Op::Cast(CastOp::SExt), Flags::empty(), lanes, &[frozen])
        })
    }
}

/// Whether all lanes come from one vector, and stay where they are.
fn is_prefix(picks: &Picks) -> bool {
    let source = picks.iter().flatten().next().map(|pick| pick.0);
    (0..).zip(picks).all(|(lane, pick)| pick.is_none_or(|(own, index)| Some(own) == source && index == lane))
}

fn is_splat(picks: &Picks) -> bool {
    picks.iter().flatten().all(|pick| Some(pick) == picks.iter().flatten().next())
}
