//! Taking lanes out of vectors, putting them in, and shuffling them.

use bezoar_target::mask_index;
use smallvec::SmallVec;

use super::Slice;
use crate::prelude::*;

impl<'e> Expander<'e> {
    pub fn lanes(&'e self, vector: Term<'e>) -> SmallVec<[Term<'e>; 4]> {
        if let Some(known) = self.known_lanes.borrow().get(&vector.value) {
            return known.iter().map(|&lane| self.term(lane)).collect();
        }
        match vector.shape() {
            Shape::Lanes => self.parts(vector),
            Shape::Legal | Shape::Registers(_) if vector.value.as_constant().is_none() => {
                let each = self
                    .narrowest_registers(vector)
                    .into_iter()
                    .flat_map(|part| (0..part.lane_count()).map(move |index| (part, index)));
                each.take(vector.lane_count() as usize).map(|(part, index)| part.lane(index)).collect()
            }
            _ => (0..vector.lane_count()).map(|index| vector.lane(index)).collect(),
        }
    }

    pub fn vector_of(&'e self, ty: Type, lanes: &[Term<'e>]) -> Term<'e> {
        let vector = match (self.legality.shape(ty), self.legality.register_type(ty)) {
            (Shape::Mask(carrier), _) => {
                let width = self.zero(carrier).width();
                self.whole(
                    ty,
                    &[self.vector_of(carrier, &lanes.iter().map(|lane| lane.resize(width, true)).collect::<Terms>())],
                )
            }
            (_, Some(_)) => {
                let register = self.narrowest_register(ty);
                let fill = |lanes: &[Term<'e>]| {
                    (0..).zip(lanes).fold(self.zero(register), |vector, (index, &lane)| vector.with_lane(index, lane))
                };
                self.join_registers(
                    ty,
                    &lanes.chunks(self.context().element_count(register) as usize).map(fill).collect::<Terms>(),
                )
            }
            _ => return self.whole(ty, lanes),
        };
        self.known_lanes.borrow_mut().insert(vector.value, lanes.iter().map(|lane| lane.value).collect());
        vector
    }

    pub fn splat(&'e self, lane: Term<'e>, count: u32) -> Term<'e> {
        let ty = self.context().vector_type(lane.ty, count);
        match lane.value.as_constant() {
            Some(constant) => self.simple(self.context().splat(ty, constant)),
            None => self.poison(ty).with_lane(0, lane).shuffle(self.poison(ty), (0..count).map(|_| 0)),
        }
    }

    /// The scalar that a shuffle put in every lane of a register.
    pub fn splatted(&'e self, register: Term<'e>) -> Option<Term<'e>> {
        if let Some((Slice::Both, [low, high])) = self.as_slice(register) {
            let (lane, other) = (self.splatted(low)?, self.splatted(high)?);
            return (lane.value == other.value).then_some(lane);
        }
        let (Op::ShuffleVector, mut source) = self.definition(register)? else { return None };
        while let Some((Slice::Both, [low, _])) = self.as_slice(source) {
            source = low;
        }
        let (body, context) = (self.body(), self.context());
        let mask = body.operands(register.value.as_inst()?)[2];
        let insert =
            source.value.as_inst().filter(|&inst| body.op(inst) == Op::InsertElement && context.is_zero(mask))?;
        let [_, lane, index] = body.first_operands(insert);
        context.is_zero(index).then(|| self.term(lane))
    }

    /// The vector of `count` integers of type `lane` that are their own indices.
    pub(super) fn steps(&'e self, lane: Type, count: u32) -> Term<'e> {
        let context = self.context();
        let lanes: Vec<_> = (0..count).map(|index| context.int(lane, index.into())).collect();
        self.term(context.aggregate(context.vector_type(lane, count), &lanes))
    }

    pub(super) fn extract_element(&'e self, [vector, index]: [Term<'e>; 2]) -> Option<Term<'e>> {
        let (ty, count) = (vector.lane_type(), vector.lane_count());
        let Some(known) = index.uniform() else { return Some(self.extract_variable(vector, index.fit(32))) };
        let Some(known) = known.to_u64().filter(|&known| known < count.into()).map(|known| known as u32) else {
            return Some(self.poison(ty));
        };
        if let Some(lanes) = self.known_lanes.borrow().get(&vector.value) {
            return Some(self.term(lanes[known as usize]));
        }
        Some(match vector.shape() {
            Shape::Mask(_) => match self.bit_pieces(vector) {
                Some(pieces) => {
                    let each = pieces[0].width();
                    (self.padded(pieces[(known / each) as usize]) >> (known % each)).fit(1)
                }
                None => self.part(vector).lane(known).fit(1),
            },
            Shape::Registers(register) => {
                let lanes = self.context().element_count(register) as u32;
                vector.field(known / lanes).lane(known % lanes)
            }
            Shape::Legal if index.ty != Type::I32 => vector.lane(known),
            Shape::Legal if self.is_wide(vector.ty) => {
                self.halves(vector)[(2 * known / count) as usize].lane(known % (count / 2))
            }
            Shape::Legal if ty.is_int() => return None,
            Shape::Legal => vector.bits().lane(known).read_as(ty),
            _ => vector.field(known),
        })
    }

    fn extract_variable(&'e self, vector: Term<'e>, index: Term<'e>) -> Term<'e> {
        let (ty, count) = (vector.lane_type(), vector.lane_count());
        if self.legality.register_type(vector.ty).is_none() {
            return (0..)
                .zip(self.lanes(vector))
                .fold(self.zero(ty), |other, (own, lane)| index.equals(own).select(lane, other));
        }
        let (scratch, access) = self.scratch(self.context().store_size(vector.ty));
        scratch.store(vector, access);
        scratch
            .advance((index & (count.next_power_of_two() - 1)) * (vector.width() / 8))
            .load(ty, Access::plain(Align::ONE))
    }

    pub(super) fn insert_element(&'e self, [vector, lane, index]: [Term<'e>; 3]) -> Option<Term<'e>> {
        let (ty, count) = (vector.ty, vector.lane_count());
        let Some(known) = index.uniform() else {
            let is_chosen = self.splat(index.fit(32), count).equals(self.steps(Type::I32, count));
            return Some(is_chosen.select(self.splat(lane, count), vector));
        };
        let Some(known) = known.to_u64().filter(|&known| known < count.into()).map(|known| known as u32) else {
            return Some(self.poison(ty));
        };
        if vector.shape() == Shape::Legal {
            return match lane.ty.is_int() {
                _ if index.ty != Type::I32 => Some(vector.with_lane(known, lane)),
                _ if self.is_wide(ty) => {
                    let mut halves = self.halves(vector);
                    let half = &mut halves[(2 * known / count) as usize];
                    *half = half.with_lane(known % (count / 2), lane);
                    Some(self.concatenated(halves[0], halves[1]))
                }
                false => Some(vector.bits().with_lane(known, lane.bits()).read_as(ty)),
                true => None,
            };
        }
        let mut parts = self.parts(vector);
        match vector.shape() {
            Shape::Mask(_) if parts[0].ty.is_int() => {
                let each = parts[0].width();
                let (part, bit) = (&mut parts[(known / each) as usize], known % each);
                *part = (*part & Int::new(each, 1).shl(bit).not()) | (lane.fit(each) << bit);
            }
            Shape::Mask(_) => parts[0] = parts[0].with_lane(known, lane.resize(parts[0].width(), true)),
            Shape::Registers(_) => {
                let lanes = parts[0].lane_count();
                let part = &mut parts[(known / lanes) as usize];
                *part = part.with_lane(known % lanes, lane);
            }
            _ => parts[known as usize] = lane,
        }
        Some(self.whole(ty, &parts))
    }

    /// A lane without an index is poison.
    pub fn shuffle(
        &'e self,
        first: Term<'e>,
        second: Term<'e>,
        indices: impl Iterator<Item = Option<u32>>,
    ) -> Term<'e> {
        let context = self.context();
        let lanes: Vec<_> = indices
            .map(|index| index.map_or(context.poison(Type::I32), |index| context.int(Type::I32, index.into())))
            .collect();
        let [ty, mask_type] = [first.lane_type(), Type::I32].map(|lane| context.vector_type(lane, lanes.len() as u32));
        let operands = [first, second, self.term(context.aggregate(mask_type, &lanes))];
        self.shared_shuffle(operands, || self.emit(Op::ShuffleVector, ty, &operands))
    }

    /// The shuffle of these operands that the block has already, or else the one that `make` adds.
    pub(super) fn shared_shuffle(&'e self, operands: [Term<'e>; 3], make: impl FnOnce() -> Term<'e>) -> Term<'e> {
        let key = (self.block.get(), operands.map(|operand| operand.value));
        if let Some(&known) = self.shuffles.borrow().get(&key) {
            return self.term(known);
        }
        let result = make();
        self.shuffles.borrow_mut().insert(key, result.value);
        self.may_leave_dead_code.set(true);
        result
    }

    pub(super) fn shuffle_vector(&'e self, ty: Type, [first, second, mask]: [Term<'e>; 3]) -> Term<'e> {
        let (context, count) = (self.context(), first.lane_count());
        let is_defined =
            |&index: &u32| !context.is_undef_or_poison(if index < count { first.value } else { second.value });
        let index = |lane| mask_index(context, mask.value, lane).filter(is_defined);
        let indices: Vec<Option<u32>> = (0..mask.lane_count()).map(index).collect();
        if let (Shape::Mask(_), Shape::Mask(_)) = (first.shape(), self.legality.shape(ty)) {
            if let Some(bits) = self.shuffle_bits(ty, [first, second], &indices) {
                return bits;
            }
            let [first, second] = self.matching_masks([first, second]);
            // Every lane of a mask is 0 or -1, also one that is poison.
            return self.whole(ty, &[first.shuffle(second, indices.into_iter().map(|index| index.unwrap_or(0)))]);
        }
        let (Some(register), Some(_)) = (self.legality.register_type(ty), self.legality.register_type(first.ty)) else {
            let lanes: Terms = self.lanes(first).into_iter().chain(self.lanes(second)).collect();
            let pick =
                |index: Option<u32>| index.map_or_else(|| self.zero(first.lane_type()), |index| lanes[index as usize]);
            return self.vector_of(ty, &indices.into_iter().map(pick).collect::<Terms>());
        };
        // A shuffle within one legal type comes here only if the target lacks it at that width.
        let is_refused = register == ty && ty == first.ty && self.is_wide(ty);
        let bits = context.bit_size(register) as u32 >> u32::from(is_refused);
        let sources: Terms = [first, second].into_iter().flat_map(|source| self.registers_of(source, bits)).collect();
        let lanes = sources[0].lane_count();
        let locate = |index: u32| if index < count { index } else { index - count + sources.len() as u32 / 2 * lanes };
        let register =
            |wanted: &[Option<u32>]| self.gather(&sources, wanted.iter().map(|index| index.map(locate)).collect());
        self.join_registers(ty, &indices.chunks(lanes as usize).map(register).collect::<Terms>())
    }

    /// The register that has the `wanted` lanes among those of all `sources`, made from one more source at a time.
    fn gather(&'e self, sources: &[Term<'e>], mut wanted: Vec<Option<u32>>) -> Term<'e> {
        let (ty, lanes) = (sources[0].ty, sources[0].lane_count());
        let mut needed: Vec<u32> = wanted.iter().flatten().map(|index| index / lanes).collect();
        needed.sort_unstable();
        needed.dedup();
        let Some(&first) = needed.first() else { return self.poison(ty) };
        let is_in_place =
            (0..).zip(&wanted).all(|(lane, index)| index.is_none_or(|index| index == first * lanes + lane));
        // Filling the spare lanes keeps a splat one.
        let is_splat = wanted.len() > 1 && wanted.iter().all(|&index| index == wanted[0]);
        wanted.resize(lanes as usize, if is_splat { wanted[0] } else { None });
        let mut result = sources[first as usize];
        for step in 1..needed.len().max(2) - usize::from(is_in_place) {
            let next = needed.get(step).copied();
            let index = |(lane, index): (u32, &Option<u32>)| match index.map(|index| (index / lanes, index % lanes))? {
                (source, own) if Some(source) == next => Some(lanes + own),
                (source, own) if step == 1 => (source == first).then_some(own),
                (source, _) => (Some(source) < next).then_some(lane),
            };
            result = self.shuffle(
                result,
                next.map_or(self.poison(ty), |next| sources[next as usize]),
                (0..).zip(&wanted).map(index),
            );
        }
        result
    }
}
