//! Shuffles. The mask is widened to bytes and matched against the patterns that SSE has instructions for. Any other
//! shuffle goes through a stack slot.

use bezoar_codegen::frame::SlotKind;
use bezoar_legalise::mask_index;

use crate::Features;
use crate::select::prelude::*;

/// For each byte of the result, which of the two sources' 32 bytes it is, if that matters.
#[derive(Clone, Copy)]
struct ByteMask([Option<u8>; 16]);

impl ByteMask {
    fn matches(self, pattern: impl Fn(u8) -> u8) -> bool {
        (0..).zip(self.0).all(|(byte, pick)| pick.is_none_or(|pick| pick == pattern(byte)))
    }

    fn map(self, change: impl Fn(u8) -> Option<u8>) -> Self {
        Self(self.0.map(|pick| change(pick?)))
    }

    /// The same shuffle of `N` wider lanes, if whole ones are moved.
    fn lanes<const N: usize>(self) -> Option<[Option<u8>; N]> {
        let size = 16 / N as u8;
        let lanes: [_; N] = std::array::from_fn(|lane| {
            self.0[lane * usize::from(size)..][..size.into()].iter().find_map(|pick| pick.map(|pick| pick / size))
        });
        self.matches(|byte| lanes[usize::from(byte / size)].unwrap_or(0) * size + byte % size).then_some(lanes)
    }

    fn bits(self, byte: impl Fn(Option<u8>) -> u8) -> u128 {
        u128::from_le_bytes(self.0.map(byte))
    }
}

/// The immediate that picks one of four lanes, four times.
pub(super) fn control(lanes: [u8; 4]) -> u8 {
    lanes.iter().rev().fold(0, |bits, lane| bits << 2 | lane & 3)
}

const INTERLEAVE: [[Mnemonic; 2]; 4] = [
    [Mnemonic::Punpcklbw, Mnemonic::Punpckhbw],
    [Mnemonic::Punpcklwd, Mnemonic::Punpckhwd],
    [Mnemonic::Punpckldq, Mnemonic::Punpckhdq],
    [Mnemonic::Punpcklqdq, Mnemonic::Punpckhqdq],
];

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, inst: Inst) -> Virtual {
        let [first, second, mask] = self.body.first_operands(inst);
        let size = size_of(self.lane_type(first)).bytes();
        let pick = |byte: u32| Some((mask_index(self.context, mask, byte / size)? * size + byte % size) as u8);
        let bytes = ByteMask(std::array::from_fn(|byte| pick(byte as u32)));
        let [uses_first, uses_second] = [0, 1].map(|source| bytes.0.iter().flatten().any(|pick| pick / 16 == source));
        if uses_first && uses_second && first != second {
            let sources = [self.register(first), self.register(second)];
            self.shuffle_two(sources, bytes)
        } else {
            let source = self.register(if uses_first { first } else { second });
            self.shuffle_one(source, bytes.map(|pick| Some(pick % 16)))
        }
    }

    pub(super) fn permute(&mut self, mnemonic: Mnemonic, source: Virtual, lanes: [u8; 4]) -> Virtual {
        if lanes == [0, 1, 2, 3] {
            return source;
        }
        let result = self.temporary(Class::Float);
        self.emit(mnemonic, [Write(result, Xmmword), Anywhere(source, Xmmword), Immediate(control(lanes).into())]);
        result
    }

    fn shuffle_one(&mut self, source: Virtual, bytes: ByteMask) -> Virtual {
        if let Some(lanes) = bytes.lanes::<4>() {
            self.permute(Mnemonic::Pshufd, source, std::array::from_fn(|lane| lanes[lane].unwrap_or(lane as u8)))
        } else if let Some(distance) = (1..16).find(|distance| bytes.matches(|byte| byte + distance)) {
            self.shift_lanes(Mnemonic::Psrldq, source, distance)
        } else if let Some(mnemonic) = interleaving(bytes, 0) {
            self.combine(mnemonic, Xmmword, source, Again(Xmmword))
        } else if self.features.contains(Features::SSSE3) {
            self.with_literal(Mnemonic::Pshufb, source, bytes.bits(|pick| pick.unwrap_or(0x80)))
        } else {
            (self.shuffle_words(source, bytes).or_else(|| self.even_lanes([source; 2], bytes)))
                .or_else(|| self.shuffle_bytes(source, bytes))
                .unwrap_or_else(|| self.through_memory([source; 2], bytes))
        }
    }

    /// Takes each half of the result from at most two doublewords.
    fn shuffle_words(&mut self, source: Virtual, bytes: ByteMask) -> Option<Virtual> {
        let words = bytes.lanes::<8>()?;
        let (mut doublewords, mut halves) = ([None; 4], [[0, 1, 2, 3]; 2]);
        for (lane, word) in words.iter().enumerate().filter_map(|(lane, word)| Some((lane, (*word)?))) {
            let (pair, usual) = (&mut doublewords[lane / 4 * 2..][..2], usize::from(word / 2 % 2));
            let own = [usual, usual ^ 1].into_iter().find(|&own| pair[own].is_none_or(|taken| taken == word / 2))?;
            pair[own] = Some(word / 2);
            halves[lane / 4][lane % 4] = 2 * own as u8 + word % 2;
        }
        let gathered =
            self.permute(Mnemonic::Pshufd, source, std::array::from_fn(|lane| doublewords[lane].unwrap_or(lane as u8)));
        let low = self.permute(Mnemonic::Pshuflw, gathered, halves[0]);
        Some(self.permute(Mnemonic::Pshufhw, low, halves[1]))
    }

    /// Turns a shuffle of bytes into one of words, by swapping the bytes of each word or by doubling each byte.
    fn shuffle_bytes(&mut self, source: Virtual, bytes: ByteMask) -> Option<Virtual> {
        let swapped = bytes.map(|pick| Some(pick ^ 1));
        if swapped.lanes::<8>().is_some() {
            let [up, down] = [Mnemonic::Psllw, Mnemonic::Psrlw].map(|shift| self.shift_lanes(shift, source, 8));
            let source = self.join(Mnemonic::Por, up, down);
            return Some(self.shuffle_one(source, swapped));
        }
        let only = bytes.0.into_iter().flatten().next().filter(|&only| bytes.matches(|_| only))?;
        let doubled = self.combine(INTERLEAVE[0][usize::from(only / 8)], Xmmword, source, Again(Xmmword));
        Some(self.shuffle_one(doubled, ByteMask(std::array::from_fn(|byte| Some(only % 8 * 2 + byte as u8 % 2)))))
    }

    fn shuffle_two(&mut self, sources @ [first, second]: [Virtual; 2], bytes: ByteMask) -> Virtual {
        if let Some(mnemonic) = interleaving(bytes, 16) {
            self.join(mnemonic, first, second)
        } else if let Some(mnemonic) = interleaving(bytes.map(|pick| Some(pick ^ 16)), 16) {
            self.join(mnemonic, second, first)
        } else if let Some(lanes) = bytes.lanes::<4>() {
            self.shuffle_doublewords(sources, lanes)
        } else if let Some(distance) = (1..16).find(|distance| bytes.matches(|byte| byte + distance)) {
            let low = self.shift_lanes(Mnemonic::Psrldq, first, distance);
            let high = self.shift_lanes(Mnemonic::Pslldq, second, 16 - distance);
            self.join(Mnemonic::Por, low, high)
        } else {
            self.even_lanes(sources, bytes).unwrap_or_else(|| self.blend(sources, bytes))
        }
    }

    /// `shufps` takes each half of its result from one register, so a mixed half is first gathered in one.
    fn shuffle_doublewords(&mut self, sources: [Virtual; 2], lanes: [Option<u8>; 4]) -> Virtual {
        let source = |lane: u8| sources[usize::from(lane / 4)];
        let [(low, [a, b]), (high, [c, d])] = [0, 2].map(|half| {
            let any = lanes[half].or(lanes[half + 1]).unwrap_or(0);
            let [left, right] = [half, half + 1].map(|lane| lanes[lane].unwrap_or(any));
            if left / 4 == right / 4 {
                return (source(left), [left, right]);
            }
            let order = control([left, left, right, right]);
            (self.join_by(Mnemonic::Shufps, source(left), Anywhere(source(right), Xmmword), order), [0, 2])
        });
        self.join_by(Mnemonic::Shufps, low, Anywhere(high, Xmmword), control([a, b, c, d]))
    }

    /// Every other byte or word. Packing saturates, so what lies between them is first made harmless.
    fn even_lanes(&mut self, sources: [Virtual; 2], bytes: ByteMask) -> Option<Virtual> {
        let range = if sources[0] == sources[1] { 16 } else { 32 };
        let size = [1, 2].into_iter().find(|size| bytes.matches(|byte| (byte + byte / size * size) % range))?;
        let mut extended = |source| match size {
            1 => self.with_literal(Mnemonic::Pand, source, u128::MAX / 0x101),
            _ => {
                let raised = self.shift_lanes(Mnemonic::Pslld, source, 16);
                self.shift_lanes(Mnemonic::Psrad, raised, 16)
            }
        };
        let first = extended(sources[0]);
        let second = if range == 16 { first } else { extended(sources[1]) };
        Some(self.join(if size == 1 { Mnemonic::Packuswb } else { Mnemonic::Packssdw }, first, second))
    }

    /// Shuffles each source alone, and chooses between the two by a mask.
    fn blend(&mut self, sources: [Virtual; 2], bytes: ByteMask) -> Virtual {
        let stays = bytes.map(|pick| Some(pick % 16)).matches(|byte| byte);
        if !stays && bytes.lanes::<8>().is_none() && !self.features.contains(Features::SSSE3) {
            return self.through_memory(sources, bytes);
        }
        let [first, second] = [0, 1].map(|own| {
            let moved =
                self.shuffle_one(sources[usize::from(own)], bytes.map(|pick| (pick / 16 == own).then_some(pick % 16)));
            self.with_literal(
                Mnemonic::Pand,
                moved,
                bytes.bits(|pick| if pick.is_some_and(|pick| pick / 16 == own) { 0xff } else { 0 }),
            )
        });
        self.join(Mnemonic::Por, first, second)
    }

    fn through_memory(&mut self, sources: [Virtual; 2], bytes: ByteMask) -> Virtual {
        let memory = Address::from(Base::Slot(self.function.frame.new_slot(32, Self::STACK_ALIGN, SlotKind::Spill)));
        self.store(sources[0], Xmmword, memory);
        if sources[0] != sources[1] {
            self.store(sources[1], Xmmword, memory.plus(16));
        }
        let mut result = self.vector_number(0, Xmmword);
        for (lane, pair) in (0..).zip(bytes.0.as_chunks().0).filter(|(_, pair)| **pair != [None; 2]) {
            let [low, high] = pair.map(|pick| memory.plus(pick.unwrap_or(0).into()));
            let word = if high.displacement == low.displacement + 1 {
                Memory(low, Word)
            } else {
                let (low, high) = (self.load(Type::I8, low), self.load(Type::I8, high));
                let high = self.combine(Mnemonic::Shl, Dword, high, Immediate(8));
                Read(self.combine(Mnemonic::Or, Dword, high, Read(low, Dword)), Dword)
            };
            result = self.join_by(Mnemonic::Pinsrw, result, word, lane);
        }
        result
    }
}

/// The instruction that takes lanes by turns from the first source and from the one that starts at byte `second`.
fn interleaving(bytes: ByteMask, second: u8) -> Option<Mnemonic> {
    let choices =
        [1, 2, 4, 8].into_iter().zip(INTERLEAVE).flat_map(|(size, [low, high])| [(size, 0, low), (size, 8, high)]);
    let pattern =
        |size: u8, start: u8, byte: u8| start + byte / size % 2 * second + byte / size / 2 * size + byte % size;
    choices
        .into_iter()
        .find(|&(size, start, _)| bytes.matches(|byte| pattern(size, start, byte)))
        .map(|choice| choice.2)
}
