//! DWARF's variable-length integers.

/// How many bytes `value` needs.
pub fn unsigned_size(value: u64) -> usize {
    (64 - (value | 1).leading_zeros()).div_ceil(7) as usize
}

pub fn write_unsigned(out: &mut Vec<u8>, value: u64) {
    write_padded(out, value, unsigned_size(value));
}

/// Writes `value` in exactly `size` bytes, which must be enough.
pub(crate) fn write_padded(out: &mut Vec<u8>, mut value: u64, size: usize) {
    for _ in 1..size {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub fn write_signed(out: &mut Vec<u8>, mut value: i64) {
    while !(-64..64).contains(&value) {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8 & 0x7f);
}
