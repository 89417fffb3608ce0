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

pub(crate) fn signed_size(value: i64) -> usize {
    (65 - (value ^ (value >> 63)).leading_zeros()).div_ceil(7) as usize
}

pub fn write_signed(out: &mut Vec<u8>, value: i64) {
    write_signed_padded(out, value, signed_size(value));
}

pub(crate) fn write_signed_padded(out: &mut Vec<u8>, mut value: i64, size: usize) {
    for _ in 1..size {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8 & 0x7f);
}
