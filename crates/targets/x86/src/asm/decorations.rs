//! What assembly writes in braces: masks, broadcast, rounding and the choice of an encoding.

/// How an AVX-512 instruction rounds. Each of these also suppresses floating-point exceptions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Nearest,
    Down,
    Up,
    TowardZero,
    /// `{sae}` alone, for instructions that have no choice of rounding.
    Current,
}

impl Rounding {
    pub(crate) const ALL: [Self; 5] = [Self::Nearest, Self::Down, Self::Up, Self::TowardZero, Self::Current];

    pub(crate) fn name(self) -> &'static str {
        ["rn-sae", "rd-sae", "ru-sae", "rz-sae", "sae"][self as usize]
    }
}

/// An encoding that is asked for, as by `{vex}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Vex,
    /// VEX in three bytes, even where two would do.
    Vex3,
    Evex,
}

impl Encoding {
    pub(crate) const ALL: [Self; 3] = [Self::Vex, Self::Vex3, Self::Evex];

    pub(crate) fn name(self) -> &'static str {
        ["vex", "vex3", "evex"][self as usize]
    }
}

/// How many lanes a broadcast fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Broadcast {
    /// As many as the instruction's registers call for.
    Implied,
    /// A power of two, from 2 to 32.
    To(u8),
}

/// All of an instruction's decorations, packed so that instructions without any are no larger and quickly told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Decorations(u16);

impl Decorations {
    // Where each field starts. All have three bits, and are zero when absent.
    const MASK: u8 = 0;
    const ZEROING: u8 = 3;
    const ROUNDING: u8 = 6;
    const BROADCAST: u8 = 9;
    const ENCODING: u8 = 12;

    const IMPLIED_LANES: u8 = 7;

    fn get(self, field: u8) -> u8 {
        (self.0 >> field & 7) as u8
    }

    fn set(self, field: u8, value: u8) -> Self {
        Self(self.0 & !(7 << field) | u16::from(value) << field)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The number of the mask register, or zero for none.
    pub fn mask(self) -> u8 {
        self.get(Self::MASK)
    }

    pub fn with_mask(self, number: u8) -> Self {
        self.set(Self::MASK, number)
    }

    pub fn is_zeroing(self) -> bool {
        self.get(Self::ZEROING) != 0
    }

    pub fn with_zeroing(self, is_zeroing: bool) -> Self {
        self.set(Self::ZEROING, is_zeroing.into())
    }

    pub fn rounding(self) -> Option<Rounding> {
        Some(Rounding::ALL[usize::from(self.get(Self::ROUNDING).checked_sub(1)?)])
    }

    pub fn with_rounding(self, rounding: Rounding) -> Self {
        self.set(Self::ROUNDING, rounding as u8 + 1)
    }

    pub fn broadcast(self) -> Option<Broadcast> {
        match self.get(Self::BROADCAST) {
            0 => None,
            Self::IMPLIED_LANES => Some(Broadcast::Implied),
            logarithm => Some(Broadcast::To(1 << logarithm)),
        }
    }

    pub fn with_broadcast(self, broadcast: Broadcast) -> Self {
        match broadcast {
            Broadcast::Implied => self.set(Self::BROADCAST, Self::IMPLIED_LANES),
            Broadcast::To(lanes) => self.set(Self::BROADCAST, lanes.trailing_zeros() as u8),
        }
    }

    pub fn encoding(self) -> Option<Encoding> {
        Some(Encoding::ALL[usize::from(self.get(Self::ENCODING).checked_sub(1)?)])
    }

    pub fn with_encoding(self, encoding: Encoding) -> Self {
        self.set(Self::ENCODING, encoding as u8 + 1)
    }
}
