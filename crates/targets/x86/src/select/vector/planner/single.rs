//! The shuffles that are one instruction.

use super::mask::{BLOCK, Mask, Origin, Pick};
use super::step::{Plan, Step};
use crate::Features;
use crate::asm::Mnemonic::{self, *};

/// A shuffle to be planned. If it uses any source, it uses the first.
#[derive(Clone)]
pub struct Shuffle {
    pub features: Features,
    /// Whether the lanes are floats. Some processors take longer to pass a value between the two kinds of instruction.
    pub of_floats: bool,
    pub sources: [Plan; 2],
    pub mask: Mask,
}

/// The instructions that pick each lane of `size` bytes among the `range` nearest, by fields of an immediate.
struct Picker {
    size: usize,
    range: usize,
    /// After this many lanes, the same fields are used again.
    period: usize,
    /// The two operands take turns after this many lanes.
    run: usize,
}

/// The pairs of a narrow and a wide lane size, with the instructions that extend by zeros and that truncate.
pub const RESIZINGS: [(usize, usize, Mnemonic, Mnemonic); 6] = [
    (1, 2, Pmovzxbw, Vpmovwb),
    (1, 4, Pmovzxbd, Vpmovdb),
    (1, 8, Pmovzxbq, Vpmovqb),
    (2, 4, Pmovzxwd, Vpmovdw),
    (2, 8, Pmovzxwq, Vpmovqw),
    (4, 8, Pmovzxdq, Vpmovqd),
];

/// The immediate with these fields of `bits` each, the first lowest.
pub fn immediate(fields: impl DoubleEndedIterator<Item = usize>, bits: u32) -> usize {
    fields.rev().fold(0, |later, field| later << bits | field)
}

/// What the processor has.
impl Shuffle {
    pub fn width(&self) -> usize {
        self.mask.width()
    }

    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Whether there are instructions for bytes and words at this width.
    pub fn has_bytes(&self) -> bool {
        self.width() == BLOCK || self.has(if self.width() == 32 { Features::AVX2 } else { Features::AVX512BW })
    }

    fn has_evex(&self, features: Features) -> bool {
        self.has(features | Features::AVX512) && (self.width() == 64 || self.has(Features::AVX512VL))
    }

    /// The instruction for integers, unless the lanes are floats or only that for floats exists.
    pub fn in_domain(&self, integers: Mnemonic, floats: Mnemonic) -> Mnemonic {
        if self.of_floats || (self.width() == 32 && !self.has(Features::AVX2)) { floats } else { integers }
    }
}

/// Making steps.
impl Shuffle {
    pub fn first(&self) -> Plan {
        self.sources[0].clone()
    }

    fn unary(&self, mnemonic: Mnemonic) -> Step {
        Step::new(mnemonic, self.width(), [self.first()])
    }

    pub fn inputs(&self, origins: [Origin; 2]) -> [Plan; 2] {
        origins.map(|origin| match origin {
            Origin::Source(source) => self.sources[source].clone(),
            Origin::Zero => Plan::Zero,
        })
    }

    fn binary(&self, mnemonic: Mnemonic, pattern: impl Fn(usize) -> (usize, usize)) -> Option<Step> {
        Some(Step::new(mnemonic, self.width(), self.inputs(self.mask.operands(pattern)?)))
    }

    fn constant(&self, byte: impl Fn(Pick) -> u8) -> Plan {
        Plan::Constant(self.mask.0.iter().map(|&pick| byte(pick)).collect())
    }
}

impl Shuffle {
    /// A plan of at most one instruction. Those that need no constant come first, and the quickest of them first.
    pub fn single(&self) -> Option<Plan> {
        if !self.mask.uses(0) {
            return Some(Plan::Zero);
        } else if self.mask.fits(Some) {
            return Some(self.first());
        }
        let within_blocks = [
            Self::lowest_quadword,
            Self::blend,
            Self::broadcast,
            Self::permute_in_blocks,
            Self::extend,
            Self::interleave,
            Self::shift,
            Self::pick_from_two,
            Self::insert_float,
            Self::align,
        ];
        let across_blocks = [Self::insert_blocks, Self::permute_blocks, Self::align_across];
        let by_constant = [Self::clear, Self::look_up_in_blocks, Self::blend_by_bits, Self::look_up];
        let mut matchers = within_blocks.iter().chain(&across_blocks).chain(&by_constant);
        matchers.find_map(|matcher| matcher(self)).map(Plan::from)
    }

    fn lowest_quadword(&self) -> Option<Step> {
        let fits = self.width() == BLOCK && self.mask.fits(|to| (to < 8).then_some(to));
        fits.then(|| self.unary(Movq).reading(8))
    }

    fn blend(&self) -> Option<Step> {
        if self.width() == 64 || !self.mask.stays_within(1) {
            return None;
        } else if !self.has(Features::SSE41) {
            let replace_lowest = |mnemonic, size| self.binary(mnemonic, |to| (usize::from(to < size), to));
            return replace_lowest(Movsd, 8).or_else(|| replace_lowest(Movss, 4));
        }
        let by_fields = |mnemonic, size: usize| {
            let is_other = |to: usize| !matches!(self.mask.0[to].place(), Some((0, _))) && self.mask.0[to] != Pick::Any;
            let bits = (0..self.width()).filter(|&to| is_other(to)).fold(0, |bits, to| bits | 1 << (to / size % 8));
            Some(self.binary(mnemonic, |to| (bits >> (to / size % 8) & 1, to))?.by(bits))
        };
        let doublewords = if self.has(Features::AVX2) { self.in_domain(Vpblendd, Blendps) } else { Blendps };
        by_fields(doublewords, 4).or_else(|| if self.has_bytes() { by_fields(Pblendw, 2) } else { None })
    }

    fn broadcast(&self) -> Option<Step> {
        let size = [8, 4, 2, 1].into_iter().find(|size| self.mask.fits(|to| Some(to % size)))?;
        let mnemonic = match size {
            8 if self.width() == BLOCK && self.of_floats && self.has(Features::SSE3) => Movddup,
            _ if !self.has(Features::AVX2) || (size < 4 && !self.has_bytes()) => return None,
            8 => self.in_domain(Vpbroadcastq, Vbroadcastsd),
            4 => self.in_domain(Vpbroadcastd, Vbroadcastss),
            2 => Vpbroadcastw,
            _ => Vpbroadcastb,
        };
        Some(self.unary(mnemonic).reading(size))
    }

    /// The fields with which an instruction does this shuffle, and its operands.
    fn fields(&self, Picker { size, range, period, run }: Picker) -> Option<(Vec<usize>, [Plan; 2])> {
        let mut fields: Vec<usize> = (0..period).map(|lane| lane % range).collect();
        self.mask.moves().for_each(|(to, (_, from))| fields[to / size % period] = from / size % range);
        let lane = |lane: usize| lane - lane % range + fields[lane % period];
        let origins = self.mask.operands(|to| (to / size / run % 2, lane(to / size) * size + to % size))?;
        Some((fields, self.inputs(origins)))
    }

    fn permute_in_blocks(&self) -> Option<Step> {
        let fields = |size, period| Some(self.fields(Picker { size, range: 4, period, run: usize::MAX })?.0);
        if let Some(fields) = fields(4, 4) {
            let mnemonic = if self.has(Features::AVX) { self.in_domain(Pshufd, Vpermilps) } else { Pshufd };
            return Some(self.unary(mnemonic).by(immediate(fields.into_iter(), 2)));
        }
        let words = fields(2, 8)?;
        let (mnemonic, fields) = match words.split_at(4) {
            _ if !self.has_bytes() => return None,
            (low, [0, 1, 2, 3]) => (Pshuflw, low),
            ([0, 1, 2, 3], high) => (Pshufhw, high),
            _ => return None,
        };
        Some(self.unary(mnemonic).by(immediate(fields.iter().copied(), 2)))
    }

    fn extend(&self) -> Option<Step> {
        if !self.has(Features::SSE41) || (self.width() == 32 && !self.has_bytes()) {
            return None;
        }
        let fits = |narrow, wide| self.mask.fits(|to| (to % wide < narrow).then_some(to / wide * narrow + to % wide));
        let (narrow, wide, mnemonic, _) =
            RESIZINGS.into_iter().find(|&(narrow, wide, ..)| (wide > 2 || self.has_bytes()) && fits(narrow, wide))?;
        Some(self.unary(mnemonic).reading(self.width() / wide * narrow))
    }

    /// The instruction that takes lanes of `size` bytes by turns from a `half` of each block of its two operands.
    pub fn interleaver(&self, size: usize, half: usize) -> Option<Mnemonic> {
        Some(match size {
            8 => self.in_domain([Punpcklqdq, Punpckhqdq][half], [Unpcklpd, Unpckhpd][half]),
            4 => self.in_domain([Punpckldq, Punpckhdq][half], [Unpcklps, Unpckhps][half]),
            _ if !self.has_bytes() => return None,
            2 => [Punpcklwd, Punpckhwd][half],
            _ => [Punpcklbw, Punpckhbw][half],
        })
    }

    fn interleave(&self) -> Option<Step> {
        [8, 4, 2, 1].into_iter().flat_map(|size| [(size, 0), (size, 1)]).find_map(|(size, half)| {
            let from = |to: usize| to - to % BLOCK + 8 * half + to % BLOCK / size / 2 * size + to % size;
            self.binary(self.interleaver(size, half)?, |to| (to / size % 2, from(to)))
        })
    }

    /// Shifts or rotates each lane by whole bytes.
    fn shift(&self) -> Option<Step> {
        let (to, (_, from)) = self.mask.moves().next()?;
        let distance = to.abs_diff(from);
        let shifts = [(2, Psllw, Psrlw), (4, Pslld, Psrld), (8, Psllq, Psrlq), (BLOCK, Pslldq, Psrldq)];
        for (size, up, down) in shifts {
            let moved = |own: usize| Some((own + from).checked_sub(to)?).filter(|from| from / size == own / size);
            if self.has_bytes() && self.mask.fits(moved) {
                let unit = if size == BLOCK { 1 } else { 8 };
                return Some(self.unary(if to > from { up } else { down }).by(distance * unit));
            }
        }
        [(4, Vprord), (8, Vprorq)].into_iter().find_map(|(size, mnemonic)| {
            let distance = (from + size - to % size) % size;
            let fits = self.mask.fits(|to| Some(to - to % size + (to + distance) % size));
            (fits && self.has_evex(Features::AVX512)).then(|| self.unary(mnemonic).by(8 * distance))
        })
    }

    fn pick_from_two(&self) -> Option<Step> {
        let pick = |mnemonic, picker: Picker| {
            let bits = picker.range.ilog2();
            let (fields, inputs) = self.fields(picker)?;
            Some(Step::new(mnemonic, self.width(), inputs).by(immediate(fields.into_iter(), bits)))
        };
        pick(Shufps, Picker { size: 4, range: 4, period: 4, run: 2 })
            .or_else(|| pick(Shufpd, Picker { size: 8, range: 2, period: self.width() / 8, run: 1 }))
    }

    fn insert_float(&self) -> Option<Step> {
        if self.width() != BLOCK || !self.has(Features::SSE41) {
            return None;
        }
        let lanes = self.mask.lanes(4)?;
        let zeros = immediate(lanes.iter().map(|&lane| usize::from(lane == Pick::Zero)), 1);
        (0..2).find_map(|base| {
            let places = lanes.iter().enumerate().filter_map(|(to, lane)| Some((to, lane.place()?)));
            let moved: Vec<_> = places.filter(|&(to, place)| place != (base, 4 * to)).collect();
            let [(to, (source, from))] = moved[..] else { return None };
            let inputs = self.inputs([base, source].map(Origin::Source));
            Some(Step::new(Insertps, BLOCK, inputs).by((from / 4) << 6 | to << 4 | zeros))
        })
    }

    /// How far each `span` of bytes is from the start of two such spans, and the operands: the upper, then the lower.
    pub fn window(&self, span: usize) -> Option<(usize, [Plan; 2])> {
        let (to, (_, from)) = self.mask.moves().next()?;
        let distance = (from + span - to % span) % span;
        let pattern = |to: usize| (usize::from(to % span + distance < span), to - to % span + (to + distance) % span);
        Some((distance, self.inputs(self.mask.operands(pattern)?)))
    }

    fn align(&self) -> Option<Step> {
        let (distance, inputs) = self.window(BLOCK)?;
        (self.has(Features::SSSE3) && self.has_bytes()).then(|| Step::new(Palignr, self.width(), inputs).by(distance))
    }

    fn align_across(&self) -> Option<Step> {
        let (distance, inputs) = self.window(self.width())?;
        (self.has_evex(Features::AVX512) && distance % 4 == 0)
            .then(|| Step::new(Valignd, self.width(), inputs).by(distance / 4))
    }

    /// The instruction that replaces `size` bytes of a register of this width.
    pub fn inserter(&self, size: usize) -> Mnemonic {
        match (self.width(), size) {
            (32, _) => self.in_domain(Vinserti128, Vinsertf128),
            (_, BLOCK) => self.in_domain(Vinserti32x4, Vinsertf32x4),
            _ => self.in_domain(Vinserti64x4, Vinsertf64x4),
        }
    }

    fn insert_blocks(&self) -> Option<Step> {
        let sizes = [32, BLOCK].into_iter().filter(|&size| size < self.width());
        sizes.flat_map(|size| (0..self.width() / size).map(move |index| (size, index))).find_map(|(size, index)| {
            let pattern = |to: usize| if to / size == index { (1, to % size) } else { (0, to) };
            Some(self.binary(self.inserter(size), pattern)?.reading(size).by(index))
        })
    }

    fn permute_blocks(&self) -> Option<Step> {
        if self.has(Features::AVX2)
            && self.width() > BLOCK
            && let Some((fields, _)) = self.fields(Picker { size: 8, range: 4, period: 4, run: usize::MAX })
        {
            return Some(self.unary(self.in_domain(Vpermq, Vpermpd)).by(immediate(fields.into_iter(), 2)));
        }
        match self.width() {
            32 => {
                const ZERO: usize = 8;
                let field = |block: Pick| block.place().map_or(ZERO, |(source, from)| 2 * source + from / BLOCK);
                let fields = immediate(self.mask.lanes(BLOCK)?.into_iter().map(field), 4);
                Some(Step::new(self.in_domain(Vperm2i128, Vperm2f128), 32, self.sources.clone()).by(fields))
            }
            64 => {
                let (fields, inputs) = self.fields(Picker { size: BLOCK, range: 4, period: 4, run: 2 })?;
                Some(Step::new(self.in_domain(Vshufi64x2, Vshuff64x2), 64, inputs).by(immediate(fields.into_iter(), 2)))
            }
            _ => None,
        }
    }

    fn clear(&self) -> Option<Step> {
        (self.mask.stays_within(1) && !self.mask.uses(1)).then(|| {
            let kept = self.constant(|pick| if pick == Pick::Zero { 0 } else { 0xff });
            Step::new(self.in_domain(Pand, Andps), self.width(), [self.first(), kept])
        })
    }

    /// The index of each lane of `size` bytes among those of both sources.
    fn indices(&self, size: usize) -> Option<Plan> {
        let index = |lane: Pick| lane.place().map_or(0, |(source, from)| (source * self.width() + from) / size);
        let lanes = self.mask.lanes(size)?.into_iter();
        let bytes = lanes.flat_map(|lane| index(lane).to_le_bytes().into_iter().take(size));
        (!self.mask.has_zeros()).then(|| Plan::Constant(bytes.collect()))
    }

    fn look_up_in_blocks(&self) -> Option<Step> {
        if self.mask.uses(1) || !self.mask.stays_within(BLOCK) {
            None
        } else if self.has(Features::SSSE3) && self.has_bytes() {
            let indices = self.constant(|pick| pick.place().map_or(0x80, |(_, from)| (from % BLOCK) as u8));
            Some(Step::new(Pshufb, self.width(), [self.first(), indices]))
        } else if self.has(Features::AVX) {
            Some(Step::new(Vpermilps, self.width(), [self.first(), self.indices(4)?]))
        } else {
            None
        }
    }

    fn blend_by_bits(&self) -> Option<Step> {
        /// The truth table that takes the second operand where the third is set, and the first elsewhere.
        const CHOOSE: usize = 0xd8;
        (self.has_evex(Features::AVX512) && self.mask.stays_within(1) && !self.mask.has_zeros()).then(|| {
            let is_second = self.constant(|pick| if matches!(pick.place(), Some((1, _))) { 0xff } else { 0 });
            let [first, second] = self.sources.clone();
            Step::new(Vpternlogq, self.width(), [first, second, is_second]).by(CHOOSE)
        })
    }

    fn look_up(&self) -> Option<Step> {
        let lookups = [
            (4, Features::AVX512, self.in_domain(Vpermd, Vpermps), self.in_domain(Vpermi2d, Vpermi2ps)),
            (2, Features::AVX512BW, Vpermw, Vpermi2w),
            (1, Features::AVX512VBMI, Vpermb, Vpermi2b),
        ];
        lookups.into_iter().find_map(|(size, features, of_one, of_two)| {
            let ([first, second], width) = (self.sources.clone(), self.width());
            if self.mask.uses(1) {
                let indices = self.indices(size)?;
                return self.has_evex(features).then(|| Step::new(of_two, width, [indices, first, second]));
            }
            let exists = width > BLOCK && (self.has_evex(features) || (size == 4 && self.has(Features::AVX2)));
            if exists { Some(Step::new(of_one, width, [self.indices(size)?, first])) } else { None }
        })
    }

    /// Keeps the low part of each lane of a wider source.
    pub fn truncate(&self) -> Option<Step> {
        let extent = self.mask.extent();
        let (.., mnemonic) = RESIZINGS.into_iter().find(|&(narrow, wide, ..)| {
            let bytes = extent / wide * narrow;
            self.has(if wide == 2 { Features::AVX512BW } else { Features::AVX512 })
                && (extent == 64 || self.has(Features::AVX512VL))
                && bytes.max(BLOCK) == self.width()
                && self.mask.fits(|to| (to < bytes).then_some(to / narrow * wide + to % narrow))
        })?;
        Some(self.unary(mnemonic).reading(extent))
    }
}
