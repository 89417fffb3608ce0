//! Random arguments, with many of the values that instructions treat specially.

use fastrand::Rng;

use super::samples::{BUFFER, CELL};

#[derive(Clone, PartialEq)]
#[repr(align(64))]
pub struct Buffer(pub [u8; BUFFER]);

/// The size of a float, and the bits of its fraction: half, bfloat, float and double.
const FORMATS: [(usize, u32); 4] = [(2, 10), (2, 7), (4, 23), (8, 52)];

impl Buffer {
    /// Each cell has lanes of one kind.
    pub fn random(rng: &mut Rng) -> Self {
        let mut buffer = Self([0; BUFFER]);
        let (bytes, fraction) = FORMATS[rng.usize(..FORMATS.len())];
        for cell in buffer.0.chunks_mut(CELL) {
            let kind = rng.u8(..5);
            for lane in cell.chunks_mut(bytes) {
                let bits = match kind {
                    0 => rng.u64(..),
                    1 => rng.i64(-3..20) as u64,
                    _ => float(rng, 8 * bytes as u32, fraction),
                };
                lane.copy_from_slice(&bits.to_le_bytes()[..bytes]);
            }
        }
        buffer
    }
}

/// Zeros, subnormals, infinities, both kinds of NaN, ties, and numbers at the limits of the integer types.
fn float(rng: &mut Rng, width: u32, fraction_bits: u32) -> u64 {
    let (largest, fractions) = ((1u64 << (width - 1 - fraction_bits)) - 1, 1u64 << fraction_bits);
    let power = [0, 1, 2, rng.u64(..12), 15, 31, 32, 63][rng.usize(..8)];
    let exponent = [0, largest, largest / 2 - 1, largest.min(largest / 2 + power)][rng.usize(..8).min(3)];
    let fraction = [0, 1, fractions / 2, fractions - 1, rng.u64(..fractions)][rng.usize(..7).min(4)];
    u64::from(rng.bool()) << (width - 1) | exponent << fraction_bits | fraction
}
