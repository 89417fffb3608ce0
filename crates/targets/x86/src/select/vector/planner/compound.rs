//! The shuffles that take several instructions. Each strategy splits one into simpler ones, and the cheapest wins.

use super::mask::{BLOCK, Mask, Pick};
use super::single::Shuffle;
use super::step::{Plan, Step};
use crate::Features;
use crate::asm::Mnemonic::{self, *};

fn cheapest<const N: usize>(plans: [Option<Plan>; N]) -> Plan {
    plans.into_iter().flatten().min_by_key(Plan::cost).expect("one strategy always works")
}

impl Shuffle {
    /// Another shuffle for the same processor.
    pub fn of(&self, [first, second]: [Plan; 2], mask: Mask) -> Self {
        let (sources, mask) = if mask.uses(0) && mask.uses(1) && first != second {
            ([first, second], mask)
        } else {
            let only = if mask.uses(0) { first } else { second };
            ([only.clone(), only], mask.map(|_, (_, from)| Pick::of(0, from)))
        };
        Self { features: self.features, of_floats: self.of_floats, sources, mask }
    }

    fn of_one(&self, source: Plan, mask: Mask) -> Self {
        self.of([source.clone(), source], mask)
    }

    fn with(&self, mask: Mask) -> Self {
        self.of(self.sources.clone(), mask)
    }

    fn step<const N: usize>(&self, mnemonic: Mnemonic, inputs: [Plan; N]) -> Step {
        Step::new(mnemonic, self.width(), inputs)
    }

    fn either(&self, plans: [Plan; 2]) -> Plan {
        self.step(self.in_domain(Por, Orps), plans).into()
    }

    pub fn plan(&self) -> Plan {
        let has_instructions = self.has_bytes() || self.mask.lanes(4).is_some();
        if self.width() > BLOCK && self.mask.half(1).0.iter().all(|&pick| pick == Pick::Any) {
            self.with(self.mask.half(0)).plan()
        } else if self.mask.extent() > self.width() {
            self.narrowed()
        } else if let Some(single) = self.single() {
            single
        } else if !has_instructions {
            self.by_halves()
        } else if !self.mask.stays_within(BLOCK) {
            cheapest([
                self.cleared_last(),
                self.blocks_last(),
                self.blocks_first(),
                self.apart(),
                Some(self.by_halves()),
            ])
        } else if self.mask.uses(1) {
            cheapest([
                self.blended_first(),
                self.gathered_first(),
                self.paired(),
                self.interleaved_first(),
                self.interleaved_last(),
                self.packed(),
                self.apart(),
            ])
        } else {
            self.cleared_last().unwrap_or_else(|| self.without_lookup())
        }
    }

    /// Shuffles, and then clears the bytes that have to be zero.
    fn cleared_last(&self) -> Option<Plan> {
        self.mask.has_zeros().then(|| {
            let moved = self.with(self.mask.without_zeros()).plan();
            self.of_one(moved, self.mask.in_place()).plan()
        })
    }

    /// Shuffles each of two sources alone, and then blends them, or joins them if the rest of each is zero.
    fn apart(&self) -> Option<Plan> {
        self.mask.uses(1).then(|| self.joined(&self.mask))
    }

    /// `mask` may be one that takes the same source for two.
    fn joined(&self, mask: &Mask) -> Plan {
        let alone = |own: usize, others: Pick| {
            let mask = mask.map(|_, (source, from)| if source == own { Pick::of(0, from) } else { others });
            self.of_one(self.sources[own].clone(), mask).plan()
        };
        let blended = self.of([0, 1].map(|own| alone(own, Pick::Any)), mask.in_place().without_zeros()).single();
        cheapest([blended, Some(self.either([0, 1].map(|own| alone(own, Pick::Zero))))])
    }
}

/// Two sources, within blocks.
impl Shuffle {
    /// Blends the sources and shuffles the result, if no byte is needed of both.
    fn blended_first(&self) -> Option<Plan> {
        let mut blend = Mask::from_fn(self.width(), |_| Pick::Any);
        self.mask.moves().for_each(|(_, (source, from))| blend.0[from] = Pick::of(source, from));
        if self.mask.moves().any(|(_, (source, from))| blend.0[from] != Pick::of(source, from)) {
            return None;
        }
        self.of_one(self.with(blend).single()?, self.mask.clone()).single()
    }

    /// Gathers two doublewords of each source in each block, if no more are needed, and shuffles the result.
    fn gathered_first(&self) -> Option<Plan> {
        let (mut gathered, mut last) = (vec![Pick::Any; self.width() / 4], self.mask.lanes(4)?);
        for pick in &mut last {
            let Some((source, from)) = pick.place() else { continue };
            let start = from / BLOCK * 4 + 2 * source;
            let own = (start..start + 2).find(|&own| [*pick, Pick::Any].contains(&gathered[own]))?;
            gathered[own] = std::mem::replace(pick, Pick::of(0, 4 * own));
        }
        self.of_one(self.with(Mask::of_lanes(&gathered, 4)).single()?, Mask::of_lanes(&last, 4)).single()
    }

    /// `shufps` takes each half of a block from one register, so a mixed half is first gathered in one.
    fn paired(&self) -> Option<Plan> {
        let lanes = self.mask.lanes(4)?;
        let mut last = lanes.clone();
        let halves = [0, 1].map(|half| {
            let mut gathered = vec![Pick::Any; lanes.len()];
            let own = || (0..lanes.len()).filter(move |lane| lane % 4 / 2 == half);
            let sources: Vec<_> = own().filter_map(|lane| Some(lanes[lane].place()?.0)).collect();
            let is_mixed = sources.contains(&0) && sources.contains(&1);
            for lane in own() {
                let Some((_, from)) = lanes[lane].place() else { continue };
                let between = if is_mixed { lane - lane % 4 + lane % 2 * 2 } else { from / 4 };
                (gathered[between], last[lane]) = (lanes[lane], Pick::of(half, 4 * between));
            }
            self.with(Mask::of_lanes(&gathered, 4)).single()
        });
        let [low, high] = halves;
        self.of([low?, high?], Mask::of_lanes(&last, 4)).single()
    }

    /// Interleaves the halves that have all that is needed, and shuffles the result.
    fn interleaved_first(&self) -> Option<Plan> {
        let half = (0..2).find(|&half| self.mask.moves().all(|(_, (_, from))| from % BLOCK / 8 == half))?;
        let both = self.step(self.interleaver(8, half)?, self.sources.clone()).into();
        let mask = self.mask.map(|_, (source, from)| Pick::of(0, from - from % BLOCK + 8 * source + from % 8));
        Some(self.of_one(both, mask).plan())
    }

    /// Shuffles each source alone and interleaves them, if the result takes its lanes from them by turns.
    fn interleaved_last(&self) -> Option<Plan> {
        let (size, sources) = [8, 4, 2, 1].into_iter().find_map(|size| {
            let origins = self.mask.in_place().operands(|to| (to / size % 2, to))?;
            Some((size, self.inputs(origins)))
        })?;
        let alone = |own: usize| {
            let to = |byte: usize| byte - byte % BLOCK + (byte % BLOCK / size * 2 + own) * size + byte % size;
            let pick = |byte| if byte % BLOCK < 8 { self.mask.0[to(byte)] } else { Pick::Any };
            self.of_one(sources[own].clone(), Mask::from_fn(self.width(), pick)).plan()
        };
        Some(self.step(self.interleaver(size, 0)?, [0, 1].map(alone)).into())
    }

    /// Every other byte or word. Packing saturates, so each is first extended to the lane that it is half of.
    fn packed(&self) -> Option<Plan> {
        let (size, is_odd, origins) = [(1, 0), (1, 1), (2, 0), (2, 1)].into_iter().find_map(|(size, odd)| {
            let from = |to: usize| to - to % BLOCK + (to % 8 / size * 2 + odd) * size + to % size;
            Some((size, odd == 1, self.mask.operands(|to| (to % BLOCK / 8, from(to)))?))
        })?;
        let shifted = |mnemonic, input| Plan::from(self.step(mnemonic, [input]).by(8 * size));
        let extended = |input| match (size, is_odd) {
            (1, true) => shifted(Psrlw, input),
            (1, false) => self.step(Pand, [input, Plan::Constant([0xff, 0].repeat(self.width() / 2))]).into(),
            (_, true) => shifted(Psrad, input),
            (_, false) => shifted(Psrad, shifted(Pslld, input)),
        };
        let mnemonic = if size == 1 { Packuswb } else { Packssdw };
        self.has_bytes().then(|| self.step(mnemonic, self.inputs(origins).map(extended)).into())
    }
}

/// Bytes that leave their block.
impl Shuffle {
    /// A shuffle within groups of bytes, and one of `unit`s after it, that together do this one.
    fn within_then_across(&self, group: usize, unit: usize) -> Option<[Mask; 2]> {
        let mut within = Mask::from_fn(self.width(), |_| Pick::Any);
        let (mut across, mut taken) = (Vec::new(), vec![0; self.width() / group]);
        for bytes in self.mask.0.chunks(unit) {
            let mut groups = bytes.iter().filter_map(|pick| Some(pick.place()?.1 / group));
            let Some(own) = groups.next() else {
                across.push(if bytes.contains(&Pick::Zero) { Pick::Zero } else { Pick::Any });
                continue;
            };
            let slots = &mut within.0[own * group..][..group];
            let slot = slots.chunks(unit).position(|slot| slot == bytes).unwrap_or(taken[own]);
            if groups.any(|other| other != own) {
                return None;
            }
            slots.chunks_mut(unit).nth(slot)?.copy_from_slice(bytes);
            taken[own] = taken[own].max(slot + 1);
            across.push(Pick::of(0, own * group + slot * unit));
        }
        Some([within, Mask::of_lanes(&across, unit)])
    }

    fn blocks_last(&self) -> Option<Plan> {
        [BLOCK, 8, 4].into_iter().find_map(|unit| {
            let [within, across] = self.within_then_across(BLOCK, unit)?;
            self.of_one(self.with(within).plan(), across).single()
        })
    }

    /// Brings the one or two blocks that each block of the result needs to its place, and then shuffles within blocks.
    fn blocks_first(&self) -> Option<Plan> {
        let mut operands = [(); 2].map(|()| vec![Pick::Any; self.width() / BLOCK]);
        let block = |(source, from): (usize, usize)| Pick::of(source, from - from % BLOCK);
        let (staying, moving): (Vec<_>, Vec<_>) =
            self.mask.moves().partition(|&(to, (_, from))| to / BLOCK == from / BLOCK);
        for &(to, place) in staying.iter().chain(&moving) {
            let find = |wanted| [place.0, 1 - place.0].into_iter().find(|&own| operands[own][to / BLOCK] == wanted);
            let own = find(block(place)).or_else(|| find(Pick::Any))?;
            operands[own][to / BLOCK] = block(place);
        }
        let within = self.mask.map(|to, place| {
            Pick::of(usize::from(operands[0][to / BLOCK] != block(place)), to - to % BLOCK + place.1 % BLOCK)
        });
        let [first, second] = operands.map(|blocks| self.with(Mask::of_lanes(&blocks, BLOCK)).single());
        Some(self.of([first?, second?], within).plan())
    }

    fn by_halves(&self) -> Plan {
        let (size, halves) = (self.width() / 2, [0, 1].map(|half| self.with(self.mask.half(half)).plan()));
        self.step(self.inserter(size), halves).reading(size).by(1).into()
    }

    /// A result that is narrower than its sources.
    fn narrowed(&self) -> Plan {
        let pick = |to| self.mask.0.get(to).copied().unwrap_or(Pick::Any);
        let wide = self.with(Mask::from_fn(self.mask.extent(), pick));
        let mut parts: Vec<_> = self.mask.moves().map(|(_, (source, from))| (source, from / self.width())).collect();
        parts.sort_unstable();
        parts.dedup();
        let has_instructions = wide.has_bytes() || wide.mask.lanes(4).is_some();
        let at_full_width = wide.single().or_else(|| if has_instructions { wide.blocks_last() } else { None });
        cheapest([self.truncate().map(Plan::from), Some(self.gathered(&parts)), at_full_width])
    }

    /// Shuffles the bytes that come from some `parts` of the sources, each of this width.
    fn gathered(&self, parts: &[(usize, usize)]) -> Plan {
        let (width, (low, high)) = (self.width(), parts.split_at(parts.len().div_ceil(2)));
        let mask = self.mask.map(|to, (source, from)| {
            let Some(index) = parts.iter().position(|&part| part == (source, from / width)) else { return Pick::Any };
            Pick::of(usize::from(index >= low.len()), if parts.len() > 2 { to } else { from % width })
        });
        let sources = match *parts {
            [only] => [self.extracted(only), Plan::Zero],
            [first, second] => [first, second].map(|part| self.extracted(part)),
            _ => [low, high].map(|parts| Self { mask: self.mask.without_zeros(), ..self.clone() }.gathered(parts)),
        };
        self.of(sources, mask).plan()
    }

    fn extracted(&self, (source, index): (usize, usize)) -> Plan {
        let has_integers = !self.of_floats && self.has(Features::AVX2);
        let (mnemonics, extent) = match (self.width(), index) {
            (_, 0) => return self.sources[source].clone(),
            (BLOCK, 1) => ([Vextractf128, Vextracti128], 32),
            (BLOCK, _) => ([Vextractf32x4, Vextracti32x4], 64),
            _ => ([Vextractf64x4, Vextracti64x4], 64),
        };
        self.step(mnemonics[usize::from(has_integers)], [self.sources[source].clone()]).reading(extent).by(index).into()
    }
}

/// One source of sixteen bytes, on a processor without `pshufb`.
impl Shuffle {
    fn without_lookup(&self) -> Plan {
        let rotated = self.window(BLOCK).map(|(distance, [upper, lower])| {
            let shifts = [self.step(Psrldq, [lower]).by(distance), self.step(Pslldq, [upper]).by(BLOCK - distance)];
            self.either(shifts.map(Plan::from))
        });
        if self.mask.lanes(2).is_none() {
            return cheapest([rotated, self.packed(), self.bytes_as_words(), Some(self.bytes_apart())]);
        }
        let halves_last = self.words_in_halves();
        let halves_first = self
            .within_then_across(8, 4)
            .and_then(|[within, across]| self.of_one(self.with(within).words_in_halves()?, across).single());
        match [rotated, halves_last, halves_first] {
            [_, None, None] => self.joined(&self.mask.map(|_, (_, from)| Pick::of(from / 8, from))),
            plans => cheapest(plans),
        }
    }

    /// Brings at most two doublewords to each half of the result, and then shuffles the words of each half.
    fn words_in_halves(&self) -> Option<Plan> {
        let (mut doublewords, mut words) = ([Pick::Any; 4], self.mask.clone());
        for (to, (_, from)) in self.mask.moves() {
            let (wanted, usual) = (Pick::of(0, from - from % 4), to / 8 * 2 + from / 4 % 2);
            let find = |pick| [usual, usual ^ 1].into_iter().find(|&own| doublewords[own] == pick);
            let own = find(wanted).or_else(|| find(Pick::Any))?;
            (doublewords[own], words.0[to]) = (wanted, Pick::of(0, 4 * own + from % 4));
        }
        let gathered = self.with(Mask::of_lanes(&doublewords, 4)).single()?;
        (0..2).try_fold(gathered, |plan, half| {
            let pick = |to: usize| if to / 8 == half { words.0[to] } else { Pick::of(0, to) };
            self.of_one(plan, Mask::from_fn(BLOCK, pick)).single()
        })
    }

    /// Turns a shuffle of bytes into one of words, by swapping the bytes of each word or by doubling each byte.
    fn bytes_as_words(&self) -> Option<Plan> {
        let swapped = self.mask.map(|_, (_, from)| Pick::of(0, from ^ 1));
        if swapped.lanes(2).is_some() {
            let shifts = [Psllw, Psrlw].map(|shift| self.step(shift, [self.first()]).by(8).into());
            return Some(self.of_one(self.either(shifts), swapped).plan());
        }
        let half = (0..2).find(|&half| self.mask.moves().all(|(_, (_, from))| from / 8 == half))?;
        let doubled = self.mask.map(|to, (_, from)| Pick::of(0, from % 8 * 2 + to % 2));
        doubled.lanes(2)?;
        Some(self.of_one(self.step(self.interleaver(1, half)?, self.sources.clone()).into(), doubled).plan())
    }

    /// Extends the bytes to words, shuffles those, and packs them again.
    fn bytes_apart(&self) -> Plan {
        let words = [Punpcklbw, Punpckhbw].map(|unpack| Plan::from(self.step(unpack, [self.first(), Plan::Zero])));
        let half = |half: usize| {
            let word = |pick: &Pick| pick.place().map_or(*pick, |(_, from)| Pick::of(from / 8, from % 8 * 2));
            let lanes: Vec<Pick> = self.mask.0[8 * half..][..8].iter().map(word).collect();
            self.of(words.clone(), Mask::of_lanes(&lanes, 2)).plan()
        };
        self.step(Packuswb, [0, 1].map(half)).into()
    }
}
