//! Numbers of any width in a stream of bits, the lowest bit first.

/// Reading past the end gives zeros, so a caller needs to check its position only once for each record.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    pub bytes: &'a [u8],
    /// Counted in bits.
    pub at: usize,
}

impl Bits<'_> {
    /// At least 57 of the bits that come next.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.at / 8;
        let word = match self.bytes.get(start..start + 8).and_then(|word| word.try_into().ok()) {
            Some(word) => u64::from_le_bytes(word),
            None => last_word(self.bytes, start),
        };
        word >> (self.at % 8)
    }

    /// A number of up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.at += width as usize;
        value
    }

    /// A number in chunks of 2 to 32 bits, where the highest bit of each says that another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let (mut value, mut shift) = (chunk & (more - 1), 0);
        while chunk & more != 0 {
            chunk = self.fixed(width);
            shift = (shift + width - 1).min(u64::BITS);
            value |= (chunk & (more - 1)).unbounded_shl(shift);
        }
        value
    }

    /// The same in chunks of 6 bits. Nearly all numbers are such, and short enough for one look at the stream.
    #[inline(always)]
    pub fn variable_6(&mut self) -> u64 {
        let (word, mut value) = (self.peek(), 0);
        for chunk in 0..5 {
            value |= word >> chunk & 0x1f << (5 * chunk);
            if word & 0x20 << (6 * chunk) == 0 {
                self.at += 6 * (chunk + 1);
                return value;
            }
        }
        self.variable(6)
    }

    pub fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
