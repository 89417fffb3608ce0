//! `bitcast` between values whose parts do not line up.

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(crate) fn bitcast(&'e self, value: Term<'e>, ty: Type) -> Term<'e> {
        let legality = &self.legality;
        let bits = Type::int(self.context().bit_size(ty) as u32);
        match (value.shape(), legality.shape(ty)) {
            _ if value.ty == ty => value,
            (Shape::Legal, Shape::Legal) => self.through_memory(value, ty),
            (Shape::Registers(_), Shape::Registers(register)) => {
                self.whole(ty, &self.parts(value).into_iter().map(|part| part.bitcast(register)).collect::<Terms>())
            }
            (Shape::Bits(_), _) => self.part(value).bitcast(ty),
            (_, Shape::Bits(_) | Shape::Mask(_)) => self.whole(ty, &[value.bitcast(bits)]),
            (Shape::Lanes, _) if value.lane_count() == 1 => self.part(value).bitcast(ty),
            (_, Shape::Lanes) if self.context().element_count(ty) == 1 => {
                self.whole(ty, &[value.bitcast(self.context().lane_type(ty))])
            }
            _ if value.ty.is_composite() => self.pack(value).bitcast(ty),
            _ if ty.is_composite() => self.unpack(value.bitcast(bits), ty),
            _ => self.through_memory(value, ty),
        }
    }

    fn through_memory(&'e self, value: Term<'e>, ty: Type) -> Term<'e> {
        let (scratch, access) = self.scratch(self.context().store_size(ty));
        scratch.store(value, access);
        scratch.load(ty, access)
    }

    /// The type of the narrowest register of integers that are as wide as possible, but no wider than needed for `bits`.
    fn word_register(&self, bits: u32) -> Type {
        let registers = self.legality.registers;
        let width = bits.next_power_of_two().min(registers.word);
        self.context().vector_type(Type::int(width), registers.vector / width)
    }

    /// A vector as one integer.
    fn pack(&'e self, vector: Term<'e>) -> Term<'e> {
        let total = vector.lane_count() * vector.width();
        if self.legality.register_type(vector.ty).is_some() {
            let words = self
                .narrowest_registers(vector)
                .into_iter()
                .flat_map(|part| self.lanes(part.bitcast(self.word_register(total))));
            return self
                .join_words(&words.take(total.div_ceil(self.legality.registers.word) as usize).collect::<Terms>())
                .fit(total);
        }
        let pieces = self.mask_bits(vector).unwrap_or_else(|| {
            let mut lanes: Vec<_> = self.lanes(vector).into_iter().map(|lane| (lane.bits(), lane.width())).collect();
            if self.context().data_layout().big_endian {
                lanes.reverse();
            }
            lanes
        });
        self.concatenate(&pieces).0.fit(total)
    }

    /// Joins integers, the lowest first, of which only the given number of bits may be set. Halving keeps this near linear.
    fn concatenate(&'e self, pieces: &[(Term<'e>, u32)]) -> (Term<'e>, u32) {
        let (low, high) = match pieces {
            [only] => return *only,
            _ => pieces.split_at(pieces.len() / 2),
        };
        let ((low, low_bits), (high, high_bits)) = (self.concatenate(low), self.concatenate(high));
        let width = (low_bits + high_bits).next_power_of_two().max(32);
        (low.fit(width) | (high.fit(width) << low_bits), low_bits + high_bits)
    }

    /// An integer as a vector.
    fn unpack(&'e self, bits: Term<'e>, ty: Type) -> Term<'e> {
        let (context, count) = (self.context(), self.context().element_count(ty) as u32);
        if self.legality.register_type(ty).is_some() {
            let register = self.narrowest_register(ty);
            let empty = self.zero(self.word_register(bits.width()));
            let words = self.words(if bits.shape() == Shape::Legal { bits } else { self.padded(bits) });
            let fill = |words: &[Term<'e>]| {
                (0..).zip(words).fold(empty, |vector, (lane, &word)| vector.with_lane(lane, word)).bitcast(register)
            };
            return self.join_registers(ty, &words.chunks(empty.lane_count() as usize).map(fill).collect::<Terms>());
        }
        let mut lanes = Terms::new();
        self.divide_bits(bits, count, &mut lanes);
        if context.data_layout().big_endian {
            lanes.reverse();
        }
        self.vector_of(ty, &lanes.into_iter().map(|lane| lane.read_as(context.lane_type(ty))).collect::<Terms>())
    }

    /// Appends `count` equal pieces of `bits`, the lowest first.
    fn divide_bits(&'e self, bits: Term<'e>, count: u32, pieces: &mut Terms<'e>) {
        if count == 1 {
            return pieces.push(bits);
        }
        let low = bits.width() / count * (count / 2);
        self.divide_bits(bits.fit(low), count / 2, pieces);
        self.divide_bits((bits >> low).fit(bits.width() - low), count - count / 2, pieces);
    }
}
