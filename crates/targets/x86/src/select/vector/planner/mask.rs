//! What a shuffle does, byte by byte.

/// The most bytes of a register. The second source's bytes are numbered from here.
pub const SOURCE: usize = 64;
/// Most instructions work on each block of this many bytes alone.
pub const BLOCK: usize = 16;

/// One byte of a result, or one lane by its first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Any,
    Zero,
    From(u8),
}

impl Pick {
    pub fn of(source: usize, byte: usize) -> Self {
        Self::From((source * SOURCE + byte) as u8)
    }

    /// The source, and the byte of it.
    pub fn place(self) -> Option<(usize, usize)> {
        let Self::From(index) = self else { return None };
        Some((usize::from(index) / SOURCE, usize::from(index) % SOURCE))
    }
}

/// What an operand of an instruction has to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Source(usize),
    Zero,
}

/// A pick for each of a result's 16, 32 or 64 bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask(pub Vec<Pick>);

impl Mask {
    pub fn from_fn(width: usize, pick: impl FnMut(usize) -> Pick) -> Self {
        Self((0..width).map(pick).collect())
    }

    pub fn of_lanes(lanes: &[Pick], size: usize) -> Self {
        Self::from_fn(lanes.len() * size, |byte| match lanes[byte / size] {
            Pick::From(first) => Pick::From(first + (byte % size) as u8),
            other => other,
        })
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// Each byte of the result that comes from a source, with that source and its byte.
    pub fn moves(&self) -> impl Iterator<Item = (usize, (usize, usize))> {
        self.0.iter().enumerate().filter_map(|(to, pick)| Some((to, pick.place()?)))
    }

    pub fn uses(&self, wanted: usize) -> bool {
        self.moves().any(|(_, (source, _))| source == wanted)
    }

    pub fn has_zeros(&self) -> bool {
        self.0.contains(&Pick::Zero)
    }

    /// The size of the smallest register that has all the bytes that are picked.
    pub fn extent(&self) -> usize {
        self.moves().map(|(_, (_, from))| from + 1).fold(BLOCK, usize::max).next_power_of_two()
    }

    /// Whether no byte leaves its group of `size` bytes.
    pub fn stays_within(&self, size: usize) -> bool {
        self.moves().all(|(to, (_, from))| to / size == from / size)
    }

    /// Changes the bytes that come from a source. `change` gets what [`Self::moves`] gives.
    pub fn map(&self, change: impl Fn(usize, (usize, usize)) -> Pick) -> Self {
        Self::from_fn(self.width(), |to| self.0[to].place().map_or(self.0[to], |place| change(to, place)))
    }

    pub fn without_zeros(&self) -> Self {
        Self::from_fn(self.width(), |to| if self.0[to] == Pick::Zero { Pick::Any } else { self.0[to] })
    }

    /// The mask that puts each byte in its place, once the sources have been shuffled apart by this one.
    pub fn in_place(&self) -> Self {
        self.map(|to, (source, _)| Pick::of(source, to))
    }

    pub fn half(&self, index: usize) -> Self {
        Self(self.0[index * self.width() / 2..][..self.width() / 2].to_vec())
    }

    /// The same shuffle of lanes of `size` bytes, if whole ones are moved.
    pub fn lanes(&self, size: usize) -> Option<Vec<Pick>> {
        let lane = |bytes: &[Pick]| match bytes.iter().find(|&&pick| pick != Pick::Any) {
            Some(&Pick::From(index)) => Pick::From(index - index % size as u8),
            other => other.copied().unwrap_or(Pick::Any),
        };
        let lanes: Vec<Pick> = self.0.chunks(size).map(lane).collect();
        let is_whole = |(to, &pick): (usize, &Pick)| match lanes[to / size] {
            _ if pick == Pick::Any => true,
            Pick::From(first) => pick == Pick::From(first + (to % size) as u8),
            other => pick == other,
        };
        self.0.iter().enumerate().all(is_whole).then_some(lanes)
    }

    /// Whether each byte is the first source's byte that `pattern` gives, or zero where that gives none.
    pub fn fits(&self, pattern: impl Fn(usize) -> Option<usize>) -> bool {
        let wanted = |to| pattern(to).map_or(Pick::Zero, |from| Pick::of(0, from));
        self.0.iter().enumerate().all(|(to, &pick)| pick == Pick::Any || pick == wanted(to))
    }

    /// The operands with which an instruction does this shuffle. For each byte of its result, `pattern` gives one of
    /// its two operands and a byte of that.
    pub fn operands(&self, pattern: impl Fn(usize) -> (usize, usize)) -> Option<[Origin; 2]> {
        let mut origins = [None; 2];
        for (to, &pick) in self.0.iter().enumerate().filter(|&(_, &pick)| pick != Pick::Any) {
            let (operand, byte) = pattern(to);
            let origin = match pick.place() {
                Some((_, from)) if from != byte => return None,
                Some((source, _)) => Origin::Source(source),
                None => Origin::Zero,
            };
            if *origins[operand].get_or_insert(origin) != origin {
                return None;
            }
        }
        Some([origins[0].or(origins[1])?, origins[1].or(origins[0])?])
    }
}
