//! The `target datalayout` string: how a target sizes and aligns scalars.

use crate::limits::{MAX_ADDRESS_SPACE, MAX_ALIGNMENT};

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align(u8);

impl Align {
    pub const ONE: Self = Self(0);

    /// `None` unless `bytes` is a power of two that the language allows.
    #[inline]
    pub const fn new(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT { Some(Self(bytes.trailing_zeros() as u8)) } else { None }
    }

    /// The least alignment of at least `bytes`, up to the largest that there is.
    #[inline]
    pub const fn at_least(bytes: u64) -> Self {
        Self(if bytes < MAX_ALIGNMENT { bytes.next_power_of_two() } else { MAX_ALIGNMENT }.trailing_zeros() as u8)
    }

    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// Rounds `size` up; saturates rather than wrapping.
    #[inline]
    pub const fn round_up(self, size: u64) -> u64 {
        size.saturating_add(self.bytes() - 1) & !(self.bytes() - 1)
    }

    /// The alignment of an address that lies `offset` bytes from one with this alignment.
    pub fn at_offset(self, offset: u64) -> Self {
        Self(self.0.min(offset.trailing_zeros() as u8))
    }
}

/// The alignment that the ABI demands, and the one that is best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alignments {
    pub abi: Align,
    pub preferred: Align,
}

impl Alignments {
    const fn of(abi: u64, preferred: u64) -> Self {
        Self { abi: Align::at_least(abi), preferred: Align::at_least(preferred) }
    }

    fn natural(bits: u64) -> Self {
        Self::of(bits.div_ceil(8), bits.div_ceil(8))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerLayout {
    pub width: u32,
    pub index_width: u32,
    pub align: Alignments,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: String,
    pub big_endian: bool,
    pub stack_align: Option<Align>,
    pub program_address_space: u32,
    pub alloca_address_space: u32,
    pub globals_address_space: u32,
    pub native_widths: Vec<u32>,
    pub non_integral_address_spaces: Vec<u32>,
    pub aggregate_align: Alignments,
    /// Each of these is sorted by its key: an address space or a width.
    pointers: Vec<(u32, PointerLayout)>,
    integers: Vec<(u32, Alignments)>,
    floats: Vec<(u32, Alignments)>,
    vectors: Vec<(u32, Alignments)>,
}

impl Default for DataLayout {
    fn default() -> Self {
        let natural = |widths: &[u32]| widths.iter().map(|&width| (width, Alignments::natural(width.into()))).collect();
        Self {
            text: String::new(),
            big_endian: false,
            stack_align: None,
            program_address_space: 0,
            alloca_address_space: 0,
            globals_address_space: 0,
            native_widths: Vec::new(),
            non_integral_address_spaces: Vec::new(),
            aggregate_align: Alignments::of(1, 8),
            pointers: vec![(0, PointerLayout { width: 64, index_width: 64, align: Alignments::of(8, 8) })],
            integers: [natural(&[8, 16, 32]), vec![(64, Alignments::of(4, 8))]].concat(),
            floats: natural(&[16, 32, 64, 128]),
            vectors: natural(&[64, 128]),
        }
    }
}

impl DataLayout {
    /// Reads a layout string. The error says which part is wrong, and why.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self { text: text.to_owned(), ..Self::default() };
        if text.is_empty() {
            return Ok(layout);
        }
        for part in text.split('-') {
            layout.apply(part).map_err(|cause| format!("`{part}` in the data layout: {cause}"))?;
        }
        Ok(layout)
    }

    /// The string as it was stated; empty if none was.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The address space that a specification such as `p1(name):64:64` names.
    pub fn named_address_space(&self, name: &[u8]) -> Option<u32> {
        self.text.split('-').find_map(|part| {
            let (number, rest) = part.strip_prefix('p')?.split_once('(')?;
            let is_named = rest.split_once(')')?.0.as_bytes() == name;
            is_named.then(|| number.trim_start_matches(['u', 'e']).parse().unwrap_or(0))
        })
    }

    #[inline]
    pub fn pointer(&self, address_space: u32) -> &PointerLayout {
        &self.pointers.iter().find(|&&(space, _)| space == address_space).unwrap_or(&self.pointers[0]).1
    }

    /// An unlisted width is aligned as the next wider listed one, or else as the widest.
    #[inline]
    pub fn integer_align(&self, width: u32) -> Alignments {
        let wide_enough = self.integers.iter().find(|&&(listed, _)| listed >= width);
        wide_enough.or(self.integers.last()).map_or_else(Alignments::default, |&(_, align)| align)
    }

    pub fn float_align(&self, width: u32) -> Alignments {
        listed_or_natural(&self.floats, width.into())
    }

    pub fn vector_align(&self, width: u64) -> Alignments {
        listed_or_natural(&self.vectors, width)
    }

    fn apply(&mut self, part: &str) -> Result<(), &'static str> {
        let (letter, rest) = part.split_at_checked(1).ok_or("a part is empty or starts with no known letter")?;
        let fields: Vec<&str> = rest.split(':').collect();
        match (letter, &fields[..]) {
            ("e" | "E", [""]) => self.big_endian = letter == "E",
            ("m", ["", "e" | "l" | "o" | "m" | "x" | "w" | "a"]) | ("s", _) => {}
            ("S", ["0"]) => self.stack_align = None,
            ("S", [bits]) => self.stack_align = Some(alignment(bits)?),
            ("F", [spec]) => drop(alignment(spec.strip_prefix(['i', 'n']).ok_or("`F` is followed by `i` or `n`")?)?),
            ("P", [space]) => self.program_address_space = address_space(space)?,
            ("A", [space]) => self.alloca_address_space = address_space(space)?,
            ("G", [space]) => self.globals_address_space = address_space(space)?,
            ("n", ["i", spaces @ ..]) => {
                self.non_integral_address_spaces =
                    spaces.iter().map(|space| address_space(space)).collect::<Result<_, _>>()?;
                if spaces.is_empty() || self.non_integral_address_spaces.contains(&0) {
                    return Err("only address spaces other than 0 can be non-integral");
                }
            }
            ("n", widths) => self.native_widths = widths.iter().map(|bits| width(bits)).collect::<Result<_, _>>()?,
            ("a", ["" | "0", "0", preferred @ ..]) => self.aggregate_align = alignments(&[&["8"], preferred].concat())?,
            ("a", ["" | "0", aligns @ ..]) => self.aggregate_align = alignments(aligns)?,
            ("i", ["8", abi, ..]) if *abi != "8" => return Err("`i8` must be aligned to 8 bits"),
            ("i", [bits, aligns @ ..]) => set(&mut self.integers, width(bits)?, alignments(aligns)?),
            ("f", [bits, aligns @ ..]) => set(&mut self.floats, width(bits)?, alignments(aligns)?),
            ("v", [bits, aligns @ ..]) => set(&mut self.vectors, width(bits)?, alignments(aligns)?),
            ("p", [space, bits, rest @ ..]) if rest.len() <= 3 => self.apply_pointer(space, width(bits)?, rest)?,
            _ => return Err("this is no specification that the language has"),
        }
        Ok(())
    }

    fn apply_pointer(&mut self, space: &str, pointer_width: u32, rest: &[&str]) -> Result<(), &'static str> {
        let unnamed = space.split_once('(').map_or(space, |(number, _)| number);
        let number = unnamed.trim_start_matches(['u', 'e']);
        let space = if number.is_empty() { 0 } else { address_space(number)? };
        let index_width = rest.get(2).map_or(Ok(pointer_width), |bits| width(bits))?;
        if index_width > pointer_width {
            return Err("an index cannot be wider than its pointer");
        }
        if number.len() < unnamed.len() {
            self.non_integral_address_spaces.push(space);
        }
        let align = alignments(&rest[..rest.len().min(2)])?;
        set(&mut self.pointers, space, PointerLayout { width: pointer_width, index_width, align });
        Ok(())
    }
}

fn listed_or_natural(listed: &[(u32, Alignments)], width: u64) -> Alignments {
    listed.iter().find(|&&(other, _)| u64::from(other) == width).map_or(Alignments::natural(width), |&(_, align)| align)
}

fn set<T>(sorted: &mut Vec<(u32, T)>, key: u32, value: T) {
    match sorted.binary_search_by_key(&key, |&(other, _)| other) {
        Ok(index) => sorted[index].1 = value,
        Err(index) => sorted.insert(index, (key, value)),
    }
}

fn address_space(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|&space| space <= MAX_ADDRESS_SPACE).ok_or("an address space is a 24-bit number")
}

fn width(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|bits| (1..1 << 24).contains(bits)).ok_or("a size is a 24-bit number other than zero")
}

fn alignment(text: &str) -> Result<Align, &'static str> {
    let bits = text.parse::<u16>().ok().filter(|bits| bits % 8 == 0);
    bits.and_then(|bits| Align::new(u64::from(bits / 8)))
        .ok_or("an alignment counts bits, and is 8 times a power of two")
}

fn alignments(fields: &[&str]) -> Result<Alignments, &'static str> {
    let (&[abi @ preferred] | &[abi, preferred]) = fields else { return Err("one or two alignments must follow") };
    let align = Alignments { abi: alignment(abi)?, preferred: alignment(preferred)? };
    if align.preferred < align.abi { Err("the preferred alignment is less than the required one") } else { Ok(align) }
}
